import { existsSync } from 'node:fs';
import { idOfBranch, isChangeId } from '../../core/evidence/files.js';
import { type Note, note, Refusal, refusal } from '../../core/findings.js';
import { conflictFindings } from '../../core/judge/rules/landing.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { isOpenPlan } from '../../core/plan/plan.js';
import { shortId } from '../../core/text.js';
import { landingOf } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import type { Revision } from '../../git/read/revision.js';
import { checkoutOn, listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit } from '../../git/write/commits.js';
import { withBranchLock, worktreeAmong } from '../../git/write/publish.js';
import { newId, restoreCheckout } from '../branches/create.js';
import { removeCheckout } from '../branches/remove.js';
import { prepareCheckout } from '../branches/worktree-dependencies.js';
import { leftOpen, runStep } from './in-checkout.js';

export type Branch = Revision & { branch: string };

const NEW_RUN = 'only an open plan may have a conflict resolved by hand. Make a new plan with `gate run`.';

export async function mergeTarget(context: Context, target: Target, head: Branch, change: Change): Promise<void> {
  const { repository } = context;
  const { branch, commit } = head;
  const landing = await landingOf(repository, target, commit, true);
  const message = await composeMessage(repository, target.policy.commits, `Merge ${target.name} into ${branch}`);
  if (landing.merged) {
    const to = await makeCommit(repository, landing.merged.tree, [commit, target.commit], message);
    return advanceBranch(repository, { branch, from: commit, to });
  }
  if (!isOpenPlan(change.plan)) throw new Refusal(conflictFindings(branch, landing, NEW_RUN));
  const { checkout, isNew } = await checkoutOf(repository, head);
  if (isNew) await prepareCheckout(context, checkout, change.contract.link);
  const flags = ['--no-commit', '--no-ff', '--no-squash', '--no-autostash', '--no-verify-signatures'];
  await runStep(repository, checkout, ['merge', ...flags, '-m', message, target.commit]);
  throw await leftOpen(repository, branch, checkout, 'merge');
}

/** Moves the change's own commits off those in `below`. */
export async function rebaseOnto(
  repository: Repository,
  target: Target,
  head: Branch,
  below: string[],
): Promise<Note[]> {
  // Git takes one commit whose history it leaves out.
  const upstream = await makeCommit(
    repository,
    target.tree,
    [...new Set([...below, target.commit])],
    'Below the change',
  );
  const { checkout, isNew } = await checkoutOf(repository, head);
  const flags = [
    '--merge',
    '--reapply-cherry-picks',
    '--no-autosquash',
    '--no-autostash',
    '--no-update-refs',
    '--no-fork-point',
  ];
  if (!(await runStep(repository, checkout, ['rebase', ...flags, '--onto', target.commit, upstream])))
    throw await leftOpen(repository, head.branch, checkout, 'rebase');
  if (isNew) await withBranchLock(repository, () => removeCheckout(repository, checkout));
  const message = `${head.branch} was rebased onto ${target.name}, because the change below it was squashed or rebased`;
  return [note('rebased', message, { hint: `to undo that, reset it to ${shortId(head.commit)}.` })];
}

async function checkoutOf(repository: Repository, { branch, commit }: Branch) {
  const present = await checkoutOn(repository, branch);
  if (present) return { checkout: present, isNew: false };
  const id = isChangeId(idOfBranch(branch)) ? idOfBranch(branch) : newId(branch);
  const checkout = worktreeAmong(await listWorktrees(repository), repository, id);
  if (existsSync(checkout))
    throw refusal('checkout-busy', `the worktree ${checkout} is no longer on ${branch}`, {
      hint: 'switch back to it there.',
    });
  await restoreCheckout(repository, checkout, branch, commit);
  return { checkout, isNew: true };
}
