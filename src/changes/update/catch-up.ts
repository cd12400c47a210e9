import { existsSync } from 'node:fs';
import { idOfBranch, isChangeId } from '../../core/evidence/files.js';
import { type Note, note, Refusal, refusal, refuseIfAny, withNotes } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { conflictFindings } from '../../core/judge/rules/landing.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { isOpenPlan } from '../../core/plan/plan.js';
import { counted, shortId } from '../../core/text.js';
import { editedMerges, lineFacts, namesOf } from '../../facts/branch.js';
import { landingOf } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import { git } from '../../git/process.js';
import { newestOf } from '../../git/read/history.js';
import type { Revision } from '../../git/read/revision.js';
import { checkoutOn, listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit } from '../../git/write/commits.js';
import { withBranchLock, worktreeAmong } from '../../git/write/publish.js';
import { newId, restoreCheckout } from '../branches/create.js';
import { removeCheckout } from '../branches/remove.js';
import { prepareCheckout } from '../branches/worktree-dependencies.js';
import { leftOpen, runGuarded } from './in-checkout.js';
import type { Rewritten } from './new-base.js';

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
  await runGuarded(repository, checkout, ['merge', ...flags, '-m', message, target.commit]);
  throw await leftOpen(repository, branch, checkout, 'merge');
}

/** Moves the change's own commits off those of the changes below it. */
export async function rebaseOnto(
  repository: Repository,
  target: Target,
  head: Branch,
  rewritten: Rewritten,
): Promise<Note[]> {
  const { line, below, dropped } = rewritten;
  // Git takes one commit whose history it leaves out.
  const upstream = await makeCommit(
    repository,
    target.tree,
    [...new Set([...below, target.commit])],
    'Below the change',
  );
  const whole =
    (await editedMerges(repository, line)).length > 0
      ? await asOneCommit(repository, target, head, rewritten)
      : undefined;
  const { checkout, isNew } = await checkoutOf(repository, head);
  // The branch stays where it is until the rebase has ended, so that giving up loses nothing.
  const env = whole ? { GIT_SEQUENCE_EDITOR: `echo pick ${whole} >` } : undefined;
  const flags = [
    '--merge',
    '--reapply-cherry-picks',
    '--no-autosquash',
    '--no-autostash',
    '--no-update-refs',
    '--no-fork-point',
  ];
  const message = `${head.branch} is rebased onto ${target.name}${whole ? ', as one commit,' : ''} and no longer has ${counted(dropped.length, 'commit')} of the change below it`;
  const notes = [
    note('rebased', message, {
      hint: `before, it was at ${shortId(head.commit)}. If the change below landed only in part, the rest is there.`,
    }),
  ];
  await withNotes(notes, async () => {
    if (
      !(await runGuarded(
        repository,
        checkout,
        ['rebase', ...flags, ...(whole ? ['--interactive'] : []), '--onto', target.commit, upstream],
        env,
      ))
    )
      throw await leftOpen(repository, head.branch, checkout, 'rebase');
  });
  if (isNew) await withBranchLock(repository, () => removeCheckout(repository, checkout));
  return notes;
}

/** A rebase drops merges, and with them whatever was written while resolving one. */
async function asOneCommit(
  repository: Repository,
  target: Target,
  head: Branch,
  { line, below }: Rewritten,
): Promise<string> {
  const [base, ...others] = await newestOf(repository, [...new Set(below)]);
  if (base === undefined || others.length > 0)
    throw refusal(
      'history-unsupported',
      `${head.name} needs a rebase, which would drop a merge that was resolved by hand`,
      {
        hint: 'rebase it yourself, and make that edit again. Then run `gate update`.',
      },
    );
  // As one commit, a plan that was changed on the way would look as if it had always been so.
  const facts = await lineFacts(repository, target, namesOf(head), { complete: true, mergeBases: [base], nodes: line });
  refuseIfAny({ findings: judgeChange(facts, { name: 'start' }).findings });
  const message = await git(repository, [
    'show',
    '--no-patch',
    '--no-show-signature',
    '--format=%B',
    line[0]?.id ?? head.commit,
  ]);
  return makeCommit(repository, (await repository.objects.commit(head.commit)).tree, [base], `${message}\n`);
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
