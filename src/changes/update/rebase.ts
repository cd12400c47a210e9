import { type Note, note, refusal, refuseIfAny, withNotes } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { counted, shortId } from '../../core/text.js';
import { editedMerges, lineFacts, namesOf } from '../../facts/branch.js';
import type { Target } from '../../facts/target/policy.js';
import { git } from '../../git/process.js';
import { newestOf } from '../../git/read/history.js';
import type { Repository } from '../../git/repository.js';
import { makeCommit } from '../../git/write/commits.js';
import { withBranchLock } from '../../git/write/publish.js';
import { removeCheckout } from '../branches/remove.js';
import { type Branch, checkoutOf } from './branch.js';
import { leftOpen, requireRoomFor, runGuarded } from './in-checkout.js';
import type { Rewritten } from './new-base.js';

/** Whatever the user's settings say. */
const FLAGS = '--merge --reapply-cherry-picks --no-autosquash --no-autostash --no-update-refs --no-fork-point'.split(
  ' ',
);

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
  const ranges = [target.commit, ...line.map(({ id }) => id)].map((commit) => `HEAD..${commit}`);
  if (!isNew) await requireRoomFor(repository, checkout, ranges);
  // The branch stays where it is until the rebase has ended, so that giving up loses nothing.
  const env = whole ? { GIT_SEQUENCE_EDITOR: `echo pick ${whole} >` } : undefined;
  const args = ['rebase', ...FLAGS, ...(whole ? ['--interactive'] : []), '--onto', target.commit, upstream];
  const message = `${head.branch} is rebased onto ${target.name}${whole ? ', as one commit,' : ''} and no longer has ${counted(dropped.length, 'commit')} of the change below it`;
  const notes = [
    note('rebased', message, {
      hint: `before, it was at ${shortId(head.commit)}. If the change below landed only in part, the rest is there.`,
    }),
  ];
  await withNotes(notes, async () => {
    if (!(await runGuarded(repository, checkout, args, env)))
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
