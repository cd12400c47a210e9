// What `gate update` can do only in a checkout: a rebase, and a merge whose conflicts a person resolves.
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { finding, messageOf, Refusal, refusal } from '../../core/findings.js';
import { ancestorsOf } from '../../core/plan/paths.js';
import { shellWord } from '../../core/text.js';
import { withoutOwnPrograms } from '../../git/agent-checkout.js';
import { fieldsOf, git, gitIn, gitPath, noHooksIn } from '../../git/process.js';
import { readStatus } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';
import { isMadeByGate } from '../../git/write/publish.js';
import { ifPresent } from '../../system/files.js';

type Step = 'merge' | 'rebase';

const STATE_FILES: [string, Step][] = [
  ['MERGE_HEAD', 'merge'],
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
];

export async function openStepIn({ request }: Repository, checkout: string): Promise<Step | undefined> {
  if (!existsSync(checkout)) return undefined;
  for (const [file, step] of STATE_FILES) if (existsSync(await gitPath(gitIn(request, checkout), file))) return step;
  return undefined;
}

async function unmergedIn({ request }: Repository, checkout: string): Promise<string[]> {
  const entries = fieldsOf(await git(gitIn(request, checkout), ['ls-files', '--unmerged', '-z']));
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
}

/** Git overwrites an ignored file without a word. `ranges` are what will be written, as `git diff` takes them. */
export async function requireRoomFor({ request }: Repository, checkout: string, ranges: string[]): Promise<void> {
  const list = async (...args: string[]) => fieldsOf(await git(gitIn(request, checkout), args));
  const ignored = await list('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory');
  const [entries, folders] = [new Set(ignored), new Set(ignored.flatMap(ancestorsOf))];
  const written: string[] = [];
  for (const range of ranges)
    for (const path of await list('diff', '-z', '--name-only', '--no-renames', '--diff-filter=d', range, '--'))
      written.push(path);
  // From the top down, since nothing lies below a file.
  const isTaken = (path: string) =>
    [...ancestorsOf(path), path].some((entry) => {
      const stats = lstatSync(join(checkout, entry), { throwIfNoEntry: false });
      return stats && (entry === path || !stats.isDirectory());
    });
  const isInTheWay = (path: string) =>
    folders.has(path) ||
    [path, ...ancestorsOf(path)].some((entry) => entries.has(entry) || (entries.has(`${entry}/`) && isTaken(path)));
  const path = written.find(isInTheWay);
  if (path !== undefined)
    throw refusal('checkout-busy', `an ignored file in ${checkout} is in the way of one that the target has`, {
      path,
      hint: 'move it, then try again.',
    });
}

/** A rebase does not go on over an edit that is not staged, and giving it up erases that edit. */
export async function requireNoOtherEdit(repository: Repository, checkout: string, goesOn: boolean): Promise<void> {
  const { unstaged } = await readStatus(gitIn(repository.request, checkout));
  const edited = unstaged.find(
    ({ difference }) => difference === 'changed-unstaged' || difference === 'deleted-unstaged',
  );
  if (edited)
    throw refusal('checkout-busy', `unsaved work in ${checkout} is in the way of the rebase`, {
      path: edited.path,
      hint: `keep a copy elsewhere, and run \`git restore\` on it.${goesOn ? ' Or stage it, to make it part of the change.' : ''}`,
    });
}

/** Says what to type. That is no git command, since the user's git would run the hooks that an agent has left there. */
export async function leftOpen(repository: Repository, branch: string, worktree: string, step: Step): Promise<Refusal> {
  const paths = await unmergedIn(repository, worktree);
  const command = `gate update ${shellWord(branch)}`;
  const hint = `${paths.length > 0 ? 'resolve the conflicts' : 'look at the result'} in ${worktree}, then run \`${command} --continue\`. To give up, run \`${command} --abort\`.`;
  const findings = (paths.length > 0 ? paths : [undefined]).map((path) =>
    finding(
      'merge-conflict',
      `a ${step} of ${branch} ${path ? 'has met a conflict, and ' : ''}is open in its checkout`,
      {
        path,
        state:
          path && !hasMarkers(join(worktree, path)) ? 'has no markers, so --continue takes it as it is' : undefined,
        hint,
      },
    ),
  );
  return new Refusal(findings, { fields: { branch, worktree } });
}

const hasMarkers = (file: string) =>
  ifPresent(() => lstatSync(file))?.isFile() && /^(<{7,}|>{7,}) /m.test(readFileSync(file, 'latin1'));

/** Takes the files that were in conflict as they are on disk, and no others. Gives false if it is still open. */
export async function finishStep(repository: Repository, checkout: string, step: Step): Promise<boolean> {
  const paths = await unmergedIn(repository, checkout);
  if (paths.some((path) => hasMarkers(join(checkout, path)))) return false;
  if (paths.length > 0) await runGuarded(repository, checkout, ['add', '--all', '--force', '--', ...paths]);
  return runGuarded(
    repository,
    checkout,
    step === 'merge' ? ['commit', '--no-edit', '--cleanup=strip'] : ['rebase', '--continue'],
  );
}

/** Runs git with no hook. Gives false if a merge or a rebase is open afterwards, as at a conflict. */
export async function runGuarded(
  repository: Repository,
  checkout: string,
  args: string[],
  env?: Record<string, string>,
): Promise<boolean> {
  const location = gitIn(repository.request, checkout);
  // A filter or a merge driver may name a script in the tree, which an agent may have written.
  const ownPrograms = isMadeByGate(checkout) ? withoutOwnPrograms(await repository.config()) : [];
  const settings = [...(await noHooksIn(location)), 'rebase.missingCommitsCheck=ignore', ...ownPrograms];
  try {
    await git(location, args, { settings, env: { GIT_EDITOR: 'true', ...env } });
  } catch (cause) {
    if (
      (await unmergedIn(repository, checkout)).length > 0 &&
      /^(merge|rebase)$/.test(`${args[0]}`) &&
      !args.includes('--abort')
    )
      return false;
    if (!/overwritten|unstaged changes|uncommitted changes|not uptodate/.test(messageOf(cause))) throw cause;
    throw refusal('checkout-busy', `unsaved work in ${checkout} is in the way`, { detail: messageOf(cause), cause });
  } finally {
    repository.forgetRefsAndSettings();
  }
  return (await openStepIn(repository, checkout)) === undefined;
}
