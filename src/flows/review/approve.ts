import { diffOfChange } from '../../changes/describe/diff.js';
import {
  approverFor,
  commitApproval,
  findBranchToApprove,
  requireUnmoved,
  storeApproval,
} from '../../changes/sign/approval.js';
import { verdictAtBase } from '../../changes/verify/at-base.js';
import { Refusal, type Report, refuseIfAny, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { judgeChange } from '../../core/judge/change.js';
import type { Review } from '../../core/judge/rules/approval.js';
import { summarise } from '../../core/judge/summary.js';
import { branchFacts } from '../../facts/branch.js';
import { landingOfBranch } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { requireIdentity } from '../../git/write/commits.js';

/** What the person is shown. */
export type ApprovalQuestion = Report<{ changes: ChangeSummary[]; target: string; diff: string }>;

export type ApproveResult = Report<{
  id: string;
  branch: string;
  target: string;
  changes: ChangeSummary[];
  /** Absent when there was nothing to approve. */
  commit?: string;
  /** Absent then too, and where there is no remote. */
  push?: string;
}>;

/** Judges a branch, has `ask` show what needs a person, and on a yes signs and commits that very change. */
export async function approve(
  context: Context,
  name: string,
  options: { base?: string; key?: string },
  ask: (question: ApprovalQuestion) => Promise<boolean>,
): Promise<ApproveResult> {
  const { request, repository } = context;
  const head = await findBranchToApprove(repository, name);
  const target = await loadTarget(repository, { base: options.base, branch: head.branch, head: head.commit });
  const verdict = await requireApprovable(repository, target, head, 'approve');
  const { change, review, tests } = verdict;
  const about = {
    id: change?.id ?? name,
    branch: head.branch,
    target: target.name,
    changes: summarise(verdict, head.commit),
  };
  if (!change || !review?.pending.length) return report(verdict, about);
  const signer = await approverFor(context, target, options.key);
  await requireIdentity(repository);

  const diff = await diffOfChange(repository, verdict, needsPerson(review));
  if (!(await ask(report(verdict, { ...about, diff })))) throw new Refusal(review.pending);
  await requireUnmoved(repository, head);
  const commit = await commitApproval(repository, head, change, tests, signer);
  const approved = await requireApprovable(repository, target, { ...head, commit }, 'approved');
  await request.stopIfCancelled();
  await requireUnmoved(repository, head);
  const push = await storeApproval(repository, head, commit);
  return report(approved, { ...about, changes: summarise(approved, commit), commit, push });
}

async function requireApprovable(repository: Repository, target: Target, head: Revision, name: 'approve' | 'approved') {
  const facts = await branchFacts(repository, target, head);
  const landing = await landingOfBranch(repository, target, head, facts);
  const atBase = name === 'approved' ? await verdictAtBase(repository, target, head, facts, 'push-to-land') : null;
  const verdict = judgeChange(facts, { name, landing, atBase });
  refuseIfAny({ findings: verdict.findings });
  return verdict;
}

/** A retired or weakened test is explained by the code as much as by the edit of the test, so then every file is shown. */
function needsPerson({ reasons }: Review): (path: string) => boolean {
  const paths = new Set(reasons.map(({ path, test }) => (test === undefined ? path : undefined)));
  return (path) => paths.has(undefined) || paths.has(path);
}
