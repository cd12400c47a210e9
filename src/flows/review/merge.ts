import { branchToLandOn, findChangeBranch } from '../../changes/branches/find.js';
import { landedChangeOf } from '../../changes/describe/standing.js';
import { judgeForMerge } from '../../changes/verify/merge.js';
import { resultOfVerdict } from '../../changes/verify/result.js';
import { Refusal, type Report, refusal, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { hasReceiptLanded } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { contains } from '../../git/read/history.js';
import type { Revision } from '../../git/read/revision.js';
import { resolveRevision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit, requireIdentity } from '../../git/write/commits.js';

export type MergeResult = Report<{
  changes: ChangeSummary[];
  id: string;
  branch?: string;
  commit: string;
  target: string;
}>;

/** Verifies, tests the merged tree if nobody has, and only then moves the target. */
export async function merge(
  context: Context,
  name: string,
  options: { base?: string; squash?: boolean },
): Promise<MergeResult> {
  const { request, repository } = context;
  const head = (await findChangeBranch(repository, name)) ?? (await resolveRevision(repository, name));
  const target = await loadTarget(repository, { base: options.base, branch: head.branch, head: head.commit });
  await requireUnlanded(repository, target, head);
  const local = await branchToLandOn(repository, target, head);
  await requireIdentity(repository);

  const { verdict, landing } = await judgeForMerge(context, target, head, {
    strict: true,
    rerun: 'if-untested',
    forge: { head: head.commit, approval: null },
  });
  const { findings, notes, changes } = await resultOfVerdict(repository, verdict, head.commit);
  if (findings.length > 0 && verdict.change && (await hasReceiptLanded(repository, target, verdict.change)))
    throw alreadyLanded(target, head);
  if (findings.length > 0 || !verdict.change || !landing.merged) {
    throw new Refusal(findings, { notes, fields: { changes, target: target.name } });
  }

  const { id, plan } = verdict.change;
  const { tree } = landing.merged;
  let commit = head.commit;
  if (options.squash || landing.behind) {
    const subject = options.squash ? plan.goal : `Merge ${head.name}: ${plan.goal}`;
    const parents = options.squash ? [target.commit] : [target.commit, head.commit];
    commit = await makeCommit(
      repository,
      tree,
      parents,
      await composeMessage(repository, target.policy.commits, subject),
    );
  }
  await request.stopIfCancelled();
  await advanceBranch(repository, { branch: local.name, from: local.commit, to: commit });
  return report(verdict, { changes, id, branch: head.branch, commit, target: local.name });
}

async function requireUnlanded(repository: Repository, target: Target, head: Revision): Promise<void> {
  if ((await contains(repository, target.commit, head.commit)) && (await landedChangeOf(repository, head)))
    throw alreadyLanded(target, head);
}

function alreadyLanded(target: Target, head: Revision): Refusal {
  return refusal('empty-change', `${head.name} has landed on ${target.name} already, so there is nothing to merge`, {
    hint: '`gate list --prune` removes what has landed.',
  });
}
