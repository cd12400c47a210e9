import { isOwnBranch } from '../../core/evidence/files.js';
import { type Report, refusal, report } from '../../core/findings.js';
import { classifyBranch } from '../../core/judge/branch.js';
import { POLICY_FILES } from '../../core/policy/policy.js';
import { branchesAround, symbolicRefIn } from '../../facts/target/candidates.js';
import { orMissingPolicy, type Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { HEADS, localBranchOf } from '../../git/read/refs.js';
import type { Revision } from '../../git/read/revision.js';
import { readImpersonalStatus, readStatus, type Status } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';

/** Starts work whose result may not be needed. If it is, its failure is raised then. */
function early<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}

export type PreCommitResult = Report<{ gated?: boolean }>;

export async function preCommit({ repository }: Context): Promise<PreCommitResult> {
  repository.isOnlyFeedback = true;
  const named = localBranchOf(symbolicRefIn(repository.paths.gitDir, 'HEAD'));
  // On a large checkout `status` is most of the time, so it starts as soon as it is likely to be needed.
  const status = named && isOwnBranch(named) ? early(readImpersonalStatus(repository)) : undefined;
  void early(repository.config());
  repository.objects.start();
  if (named) repository.assumeBranches(branchesAround(repository, named));
  const { current: branch, commits } = await repository.branches();
  if (branch === undefined) return report({}, { gated: false });
  const commit = commits.get(HEADS + branch);

  const target = await orMissingPolicy(loadTarget(repository, { branch, head: commit }));
  if ('faults' in target) {
    const unjudged = report(classifyBranch([branch], target), {});
    return unjudged.ok && (await commitsPolicy(repository)) ? report({}, { gated: false }) : unjudged;
  }
  if (classifyBranch([branch], target.policy).holds === 'range') {
    const { rememberPersonsBranch } = await import('../../facts/persons-branch.js');
    await rememberPersonsBranch(repository, target, () => isStillSo(repository, branch, target));
    return report({}, { gated: false });
  }
  if (commit === undefined) throw refusal('history-unsupported', `${branch} has no history in common with the target`);
  return judgePending(repository, target, { name: branch, commit }, status ?? early(readImpersonalStatus(repository)));
}

async function judgePending(repository: Repository, target: Target, head: Revision, status: Promise<Status>) {
  const [{ pendingFacts }, { judgeChange }, { resultOfVerdict }] = await Promise.all([
    import('../../facts/pending.js'),
    import('../../core/judge/change.js'),
    import('../../changes/verify/result.js'),
  ]);
  const facts = await pendingFacts(repository, target, head, status);
  const verdict = judgeChange(facts, { name: 'commit', workingFiles: (await status).unstaged });
  return report(await resultOfVerdict(repository, verdict, head.commit), { gated: true });
}

/** The commit that brings the policy needs no warning that it is missing. */
async function commitsPolicy(repository: Repository): Promise<boolean> {
  const { staged } = await readStatus(repository);
  return staged.some(({ path, after }) => after !== null && POLICY_FILES.some((name) => name === path));
}

async function isStillSo(repository: Repository, branch: string, target: Target): Promise<boolean> {
  repository.forgetRefsAndSettings();
  const { current, commits } = await repository.branches();
  return (
    current === branch &&
    (await loadTarget(repository, { branch, head: commits.get(HEADS + branch) })).commit === target.commit
  );
}
