import { type Finding, type Report, refusal, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { judgeRange } from '../../core/judge/range.js';
import { CHANGES_AT_ONCE, changeInRange, changesIn } from '../../facts/range.js';
import { withPolicy } from '../../facts/target/policy.js';
import { resolveTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { resolveRevision } from '../../git/read/revision.js';

export type AuditResult = Report<{ changes: ChangeSummary[]; otherCommits: number; target: string }>;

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
  if (range === undefined && history.changes.length === 0) await withPolicy(repository, tip);

  // A part at a time, so that the facts of a long history are never all in memory.
  const findings: Finding[] = [];
  const summaries: ChangeSummary[] = [];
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
    await request.stopIfCancelled();
    const verdict = judgeRange(
      { displayName: tip.name, changes, agentCommits: [] },
      { name: 'audit', strict: Boolean(options.strict) },
    );
    findings.push(...verdict.findings);
    summaries.push(...verdict.changes);
  }
  return report({ findings }, { changes: summaries, otherCommits: history.others.length, target: tip.name });
}
