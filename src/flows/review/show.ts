import { findChangeBranch } from '../../changes/branches/find.js';
import { landedChangeOf, standingOf } from '../../changes/describe/standing.js';
import { isChangeId } from '../../core/evidence/files.js';
import { Refusal, type Report, refusal, report } from '../../core/findings.js';
import type { ChangeSummary, Envelope, Receipt } from '../../core/generated/types.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { judgeChange } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { quote } from '../../core/text.js';
import { changeInRange, changesIn } from '../../facts/range.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { contains } from '../../git/read/history.js';
import { type Revision, resolveRevision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

export type ShowResult = Report<{
  id: string;
  changes: ChangeSummary[];
  receipt: Receipt;
  envelope: Envelope;
  diff?: string;
}>;

const WHERE_TO_LOOK = '`gate list` shows the open changes, and `gate audit` those that have landed.';

/** One receipt, once its signature holds. `rev` is a branch, a commit, or the id of a change, open or landed. */
export async function show(
  { repository }: Context,
  rev: string,
  { base, diff }: { base?: string; diff?: boolean },
): Promise<ShowResult> {
  const head =
    (await findChangeBranch(repository, rev)) ?? (isChangeId(rev) ? undefined : await resolveRevision(repository, rev));
  const target = await loadTarget(repository, { base, branch: head?.branch, head: head?.commit });
  const { verdict, commit } =
    head && !(await contains(repository, target.commit, head.commit))
      ? { ...(await standingOf(repository, target, head)), commit: head.commit }
      : await judgeLanded(repository, target, head, rev);

  const { change, signed } = verdict;
  const changes = summarise(verdict, commit);
  if (!change || !signed) throw new Refusal(verdict.findings, { fields: { changes } });
  const shown = diff
    ? await (await import('../../changes/describe/diff.js')).diffOfChange(repository, verdict)
    : undefined;
  return report(verdict, { id: change.id, changes, receipt: signed.statement, envelope: signed.envelope, diff: shown });
}

/** An agent branch stands for its own change. Any other commit stands for the last change in its history. */
async function judgeLanded(repository: Repository, target: Target, head: Revision | undefined, rev: string) {
  const history = await changesIn(repository, { include: [(head ?? target).commit], exclude: [] });
  const isAgents = head?.branch !== target.branch && isAgentBranch(head?.branch, target.policy);
  const id = !head ? rev : isAgents ? await landedChangeOf(repository, head) : history.changes.at(-1)?.id;
  const range = history.changes.findLast((found) => found.id === id);
  if (!range) {
    throw head
      ? refusal('plan-missing', `${head.name} holds no change`, { hint: WHERE_TO_LOOK })
      : refusal('usage', `${quote(rev)} is no branch, commit or change here`, { hint: WHERE_TO_LOOK });
  }
  const found = await changeInRange(repository, history, range);
  if ('unreadable' in found) throw new Refusal(found.unreadable, { fields: { changes: [] } });
  return { verdict: judgeChange(found.facts, { name: 'show', landing: 'landed' }), commit: found.commit };
}
