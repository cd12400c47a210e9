import { type Report, refusal, report } from '../../core/findings.js';
import { isAgentBranch, POLICY_FILES } from '../../core/policy/policy.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { HEADS } from '../../git/read/refs.js';
import { readStatus, type Status } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';
import type { Context } from '../../steps/context.js';
import { withoutPolicy } from '../../steps/policy-fault.js';

/** Starts work whose result may not be needed. If it is, its failure is raised then. */
function early<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}

export async function preCommit({ repository }: Context): Promise<Report> {
  void early(repository.config());
  const branches = repository.branches();
  repository.objects.start();
  const { current: branch, commits } = await branches;
  if (branch === undefined) return report({ gated: false });
  // On a large checkout `status` is most of the time, so it starts as soon as it is likely to be needed.
  const status = isAgentBranch(branch, undefined) ? early(readStatus(repository)) : undefined;
  const commit = commits.get(HEADS + branch);

  let target: Target;
  try {
    target = await loadTarget(repository, { branch, head: commit });
  } catch (error) {
    const result = withoutPolicy(error, [branch]);
    return result.ok && (await commitsPolicy(repository)) ? report({ gated: false }) : result;
  }
  if (!isAgentBranch(branch, target.policy)) return report({ gated: false });
  if (commit === undefined) throw refusal('history-unsupported', `${branch} has no history in common with the target`);
  return judgePending(repository, target, { name: branch, commit }, status ?? early(readStatus(repository)));
}

async function judgePending(
  repository: Repository,
  target: Target,
  head: { name: string; commit: string },
  status: Promise<Status>,
) {
  repository.differ.start();
  const [{ pendingFacts }, { judge }, { reportOf }] = await Promise.all([
    import('../../facts/pending.js'),
    import('../../core/judge/change.js'),
    import('../../steps/judging/result.js'),
  ]);
  const judgement = judge(await pendingFacts(repository, target, head, status), target.policy);
  const { findings, notes } = await reportOf(repository, judgement, head.commit);
  return report({ findings, notes, gated: true });
}

/** The commit that brings the policy needs no warning that it is missing. */
async function commitsPolicy(repository: Repository): Promise<boolean> {
  const { staged } = await readStatus(repository);
  return staged.some(({ path, after }) => after !== null && POLICY_FILES.some((name) => name === path));
}
