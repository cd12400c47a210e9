import { inspectRevision, policyIfAny } from '../../changes/inspect/inspect.js';
import { type VerifyOptions, type VerifyResult, verifyRevision } from '../../changes/verify/revision.js';
import { refusal } from '../../core/findings.js';
import { resolveTarget } from '../../facts/target/target.js';
import { askForApproval } from '../../forge/approval.js';
import type { GitHubEvent } from '../../forge/github-event.js';
import { approvalOnGitHub, type GitHubRepository } from '../../forge/github-reviews.js';
import type { Context } from '../../git/context.js';
import { hasCommit, isShallow } from '../../git/read/history.js';
import { HEADS, localBranchOf, REMOTES } from '../../git/read/refs.js';
import type { Repository } from '../../git/repository.js';
import { fetchFromOrigin } from '../../git/write/branches.js';
import { isInside, realLocation } from '../../system/files.js';
import { PACKAGE_ROOT } from '../../system/package.js';

/** The action's verdict. With no policy there are no plans to check, so every pull request is inspected. */
export async function verifyEvent(
  context: Context,
  github: GitHubRepository,
  { head, headRef, targetBranch, pull }: GitHubEvent,
  asked: VerifyOptions,
): Promise<VerifyResult> {
  const { repository } = context;
  if (isInside(repository.cwd, realLocation(PACKAGE_ROOT))) {
    throw refusal('usage', 'gate lies inside the checkout, so the branch would judge itself', {
      hint: 'use the action from its own repository, pinned to a commit.',
    });
  }
  const base = await fetchIfLacking(repository, head, targetBranch);
  const options = { ...asked, base, branch: headRef, agentsOnly: asked.agentsOnly || !pull };
  const target = await resolveTarget(repository, options);
  const policy = await policyIfAny(repository, target);
  // A pull request enters a queue only once its own check, which reads its reviews, has passed.
  const { approval, notes } = pull
    ? await askForApproval(policy, (reviewers) => approvalOnGitHub(github, { ...pull, head }, reviewers))
    : { approval: 'unseen' as const, notes: [] };
  const inspect = async () => {
    const branch = localBranchOf(headRef) ?? headRef;
    const forge = approval === 'unseen' ? approval : { head, approval };
    const result = await inspectRevision(
      context,
      target,
      { name: branch, branch, commit: head },
      { forge, isRequiredCheck: true },
    );
    return { ...result, changes: [], gated: true };
  };
  const result = await (policy ? verifyRevision(context, head, options, approval) : inspect());
  // What kept the reviews from being read matters only to a change that is held.
  return result.ok ? result : { ...result, notes: [...result.notes, ...notes] };
}

/** Gives the ref that has the target's tip. */
async function fetchIfLacking(repository: Repository, head: string, targetBranch: string): Promise<string> {
  const base = `${REMOTES}origin/${targetBranch}`;
  const isThere = (await repository.branches()).commits.has(base) && (await hasCommit(repository, head));
  if (!isThere || isShallow(repository)) await fetchFromOrigin(repository, [head, `+${HEADS}${targetBranch}:${base}`]);
  return base;
}
