import { Refusal } from '../../core/findings.js';
import { conflictFindings } from '../../core/judge/rules/landing.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { isOpenPlan } from '../../core/plan/plan.js';
import { landingOf } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit } from '../../git/write/commits.js';
import { prepareCheckout } from '../branches/worktree-dependencies.js';
import { type Branch, checkoutOf } from './branch.js';
import { leftOpen, requireRoomFor, runGuarded } from './in-checkout.js';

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
  if (isNew) await prepareCheckout(context, checkout, change.contract);
  await requireRoomFor(repository, checkout, [`HEAD...${target.commit}`]);
  const flags = ['--no-commit', '--no-ff', '--no-squash', '--no-autostash', '--no-verify-signatures'];
  await runGuarded(repository, checkout, ['merge', ...flags, '-m', message, target.commit]);
  throw await leftOpen(repository, branch, checkout, 'merge');
}
