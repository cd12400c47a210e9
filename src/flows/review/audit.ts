import { type Report, refusal, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { judgeRange, type RangeVerdict } from '../../core/judge/range.js';
import { allOf } from '../../core/judge/verdict.js';
import { agentCommitsAmong } from '../../facts/agent-commits.js';
import { CHANGES_AT_ONCE, changeInRange, changesIn } from '../../facts/range.js';
import { orMissingPolicy, withPolicy } from '../../facts/target/policy.js';
import { resolveTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { resolveRevision } from '../../git/read/revision.js';

export type AuditResult = Report<{ changes: ChangeSummary[]; otherCommits: number; target: string }>;

/** Between these, git's answers are taken in, and it is asked for more. */
const JUDGED_AT_ONCE = 10;

/** Re-verifies the changes that have landed, each under the policy of its day. */
export async function audit(
  { request, repository }: Context,
  range: string | undefined,
  options: { base?: string; strict?: boolean },
): Promise<AuditResult> {
  const [from, to, ...extra] = range?.includes('..') ? range.split('..') : [undefined, range];
  if (extra.length > 0 || range?.includes('...')) throw refusal('usage', 'a range is REV, or FROM..TO');
  const tip = to ? await resolveRevision(repository, to) : await resolveTarget(repository, options);
  const exclude = from ? [(await resolveRevision(repository, from)).commit] : [];
  const history = await changesIn(repository, { include: [tip.commit], exclude });
  // Each change answers to the policy of its day, so the tip needs one only where there is nothing else to go by.
  const loading = withPolicy(repository, tip);
  const current = await (range === undefined && history.changes.length === 0 ? loading : orMissingPolicy(loading));
  const agentCommits = 'faults' in current ? [] : await agentCommitsAmong(repository, history.others, current.policy);
  const occasion = { name: 'audit', strict: Boolean(options.strict) } as const;

  // A part at a time, so that the facts of a long history are never all in memory.
  const parts: Omit<RangeVerdict, 'mayRerun'>[] = [];
  const read = (from: number) =>
    Promise.all(
      history.changes.slice(from, from + CHANGES_AT_ONCE).map((found) => changeInRange(repository, history, found)),
    );
  let reading = read(0);
  for (let done = 0; done < history.changes.length; done += CHANGES_AT_ONCE) {
    request.listener.tick(`Judging change ${done + 1} of ${history.changes.length}`);
    const changes = await reading;
    // Git works on the next part while this one is judged.
    reading = read(done + CHANGES_AT_ONCE);
    reading.catch(() => {});
    for (let at = 0; at < changes.length; at += JUDGED_AT_ONCE) {
      await request.stopIfCancelled();
      const some = { displayName: tip.name, changes: changes.slice(at, at + JUDGED_AT_ONCE), agentCommits: [] };
      const { mayRerun: _facts, ...verdict } = judgeRange(some, occasion);
      parts.push(verdict);
    }
  }
  parts.push(judgeRange({ displayName: tip.name, changes: [], agentCommits }, occasion));
  const changes = parts.flatMap((part) => part.changes);
  return report(allOf(parts), { changes, otherCommits: history.others.length, target: tip.name });
}
