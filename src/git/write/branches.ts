import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal, refusal } from '../../core/findings.js';
import { removeTree } from '../../system/temp-folders.js';
import { ownFilters } from '../agent-checkout.js';
import { git, gitIn, gitOrNo, gitPath } from '../process.js';
import { isShallow } from '../read/history.js';
import { HEADS } from '../read/refs.js';
import { checkoutOn, isBeingRebased, isCutLoose, listWorktrees, mainCheckoutAmong } from '../read/worktrees.js';
import type { Repository } from '../repository.js';
import { undoInterruptedUpdates, wholeOrNotAtAll } from './checkout-update.js';
import { writeWithGit } from './client.js';
import { checkOutFrom, onPrivateIndex } from './commits.js';

/** simple-git has no typed method for worktrees. */
export async function addWorktree(repository: Repository, path: string, commit: string): Promise<void> {
  const { request, cwd, paths } = repository;
  const isEncrypted = existsSync(join(paths.commonDir, 'git-crypt'));
  const hasOwnFilters = ownFilters(await repository.config()).length > 0;
  await writeWithGit(request, { name: 'worktree', folder: cwd }, (client) =>
    client.raw(
      'worktree',
      'add',
      '--detach',
      isEncrypted || hasOwnFilters ? '--no-checkout' : '--checkout',
      path,
      commit,
    ),
  );
  const worktree = gitIn(request, path);
  // git-crypt looks for its keys in each worktree's own git folder.
  if (isEncrypted) symlinkSync('../../git-crypt', await gitPath(worktree, 'git-crypt'));
  if (hasOwnFilters) {
    const options = await onPrivateIndex(repository, await gitPath(worktree, 'index'));
    await git(worktree, ['read-tree', commit], options);
    await checkOutFrom(
      gitIn(request, mainCheckoutAmong(await listWorktrees(repository), repository)),
      path,
      'all',
      options,
    );
  } else if (isEncrypted) {
    await writeWithGit(request, { name: 'reset', folder: path }, (client) => client.reset(['--hard']));
  }
}

/** For when the user may be in a worktree that goes. Git takes the common folder for a bare repository. */
const inCommonFolder = ({ paths }: Repository) => ({ folder: paths.commonDir, settings: ['safe.bareRepository=all'] });

/** With whatever it holds. Git would refuse one that has lost its link, but forgets one that is gone. */
export function removeWorktree(repository: Repository, path: string): Promise<void> {
  if (isCutLoose(path)) removeTree(path);
  return writeWithGit(repository.request, { name: 'worktree', ...inCommonFolder(repository) }, (client) =>
    client.raw('worktree', 'remove', '--force', '--force', path),
  );
}

export function createBranch({ request, cwd }: Repository, branch: string, commit: string): Promise<void> {
  return writeWithGit(request, { name: 'branch', folder: cwd }, (client) =>
    client.branch(['--no-track', '--', branch, commit]),
  );
}

export function deleteBranch(repository: Repository, branch: string): Promise<void> {
  return writeWithGit(repository.request, { name: 'branch', ...inCommonFolder(repository) }, (client) =>
    client.deleteLocalBranch(branch, true),
  );
}

/** `wanted` are commit ids and refspecs. A shallow clone gets its whole history. */
export async function fetchFromOrigin(repository: Repository, wanted: string[]): Promise<void> {
  const flags = ['--quiet', '--no-tags', '--no-prune', '--no-recurse-submodules'];
  await writeWithGit(repository.request, { name: 'fetch', folder: repository.cwd, reachesRemote: true }, (client) =>
    client.fetch([...flags, ...(isShallow(repository) ? ['--unshallow'] : []), 'origin', ...wanted]),
  );
  repository.forgetEverything();
}

export async function fetchRemote(repository: Repository, remote: string): Promise<void> {
  await writeWithGit(repository.request, { name: 'fetch', folder: repository.cwd, reachesRemote: true }, (client) =>
    client.fetch(['--quiet', '--no-prune', '--no-recurse-submodules', '--', remote]),
  );
  repository.forgetEverything();
}

export interface Advance {
  /** Absent for a detached HEAD. */
  branch?: string;
  from: string;
  to: string;
}

/** Moves a branch, and a checkout that is on it, only if it is still at `from`. Unsaved work stays as it is. */
export async function advanceBranch(repository: Repository, { branch, from, to }: Advance): Promise<void> {
  if (branch !== undefined && isBeingRebased(repository.paths.commonDir, branch)) {
    throw refusal('checkout-busy', `${branch} is being rebased`, {
      hint: 'finish or abort the rebase, then try again.',
    });
  }
  await undoInterruptedUpdates(repository);
  // Git does not know where a worktree is that has been moved by hand.
  const isHere = branch === undefined || (repository.paths.root && (await repository.branches()).current === branch);
  const checkout = isHere ? repository.root() : await checkoutOn(repository, branch);
  const ref = branch === undefined ? 'HEAD' : HEADS + branch;
  const requireUnmoved = async () => {
    if ((await gitOrNo(repository, ['rev-parse', '--verify', '--quiet', ref])) === from) return;
    throw refusal('branch-moved', `${branch ?? 'HEAD'} has moved in the meantime`);
  };
  await requireUnmoved();
  try {
    if (checkout === undefined) await git(repository, ['update-ref', '-m', 'gate', ref, to, from]);
    else await wholeOrNotAtAll(repository, { checkout, from, to }, () => fastForward(repository, checkout, branch, to));
  } catch (error) {
    await requireUnmoved();
    if (
      error instanceof Refusal &&
      /would be (overwritten|removed)|not uptodate|not concluded|unmerged files|resolve your current index/.test(
        error.message,
      )
    ) {
      throw refusal('checkout-busy', `unsaved work in ${checkout} is in the way`, {
        detail: error.message,
        cause: error,
      });
    }
    throw error;
  }
  repository.forgetRefsAndSettings();
}

async function fastForward({ request }: Repository, checkout: string, branch: string | undefined, to: string) {
  const flags = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  // Personal options such as `-s ours` rule out a fast-forward. `-c` can't name a branch with "=" in it.
  const settings = branch?.includes('=') ? [] : [`branch.${branch ?? 'HEAD'}.mergeOptions=`];
  await writeWithGit(request, { name: 'merge', folder: checkout, settings }, (client) => client.merge([...flags, to]));
  if ((await git(gitIn(request, checkout), ['rev-parse', 'HEAD'])) !== to) {
    throw refusal('branch-moved', `${branch ?? 'HEAD'} has moved in the meantime`);
  }
}

export async function switchTo(repository: Repository, branch: string): Promise<void> {
  await writeWithGit(repository.request, { name: 'checkout', folder: repository.root() }, (client) =>
    client.checkout([branch, '--no-overwrite-ignore', '--']),
  );
  repository.forgetRefsAndSettings();
}

/** For a commit that holds these files as they are on disk. Whatever else is staged stays so. */
export async function advanceOverFiles(repository: Repository, { from, to }: Advance, paths: string[]): Promise<void> {
  await git(repository, ['update-ref', '-m', 'gate', 'HEAD', to, from]);
  await git(repository, ['reset', '--quiet', '--', ...paths]);
  repository.forgetRefsAndSettings();
}
