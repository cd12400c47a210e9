import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { branchOf } from '../../core/evidence/files.js';
import { refusal } from '../../core/findings.js';
import { sha256 } from '../../core/objects/ids.js';
import { isInside, makeFolders, realLocation, textIfPresent } from '../../system/files.js';
import { waitForLock } from '../../system/lock.js';
import { userFolder } from '../../system/user-folders.js';
import { git, gitIn, gitOrNo } from '../process.js';
import { baseSettingOf, changeSettingOf, HEADS } from '../read/refs.js';
import type { Worktree } from '../read/worktrees.js';
import { listWorktrees } from '../read/worktrees.js';
import type { Repository } from '../repository.js';

export interface Publication {
  branch: string;
  commit: string;
  /** Recorded as the branch's `gateBase`. */
  base?: string;
  worktree?: string;
}

// Loading simple-git takes longer than the rest of a publication, and most need no worktree.
export const loadPorcelain = () => import('./branches.js');

/** Outside the repository: test runners skip what is under .git, and pick up what is under the checkout. */
export function worktreePathFor(repository: Repository, id: string): string {
  const { commonDir } = repository.paths;
  const top = basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
  const path = realLocation(
    join(userFolder('state', 'gate/worktrees'), `${basename(top)}-${sha256(commonDir).slice(0, 8)}`, id),
  );
  if (isInside(top, path)) {
    throw refusal('usage', `${path} would be inside the checkout`, {
      hint: 'set XDG_STATE_HOME to a folder outside it.',
    });
  }
  return path;
}

/** Wherever the repository was when it was made. */
export const isMadeByGate = (path: string) =>
  dirname(dirname(path)) === realLocation(userFolder('state', 'gate/worktrees'));

/** Where a change's worktree is, or would be. */
export function worktreeAmong(worktrees: Worktree[], repository: Repository, id: string): string {
  const made = worktrees.find(({ path }) => isMadeByGate(path) && basename(path) === id);
  return made?.path ?? worktreePathFor(repository, id);
}

export function nameTaken(id: string, what = `the branch ${branchOf(id)} exists already`) {
  return refusal('name-taken', what, { hint: `choose another --name, or run \`gate discard ${id}\`.` });
}

/**
 * Makes a new branch, with its worktree and base, all or nothing. The branch comes last, and a journal lets the
 * next holder of the lock undo what a killed process had begun.
 */
export async function publish(
  repository: Repository,
  id: string,
  publication: Publication,
  prepareWorktree: (path: string) => Promise<void>,
): Promise<void> {
  const { branch, commit, base, worktree } = publication;
  await withBranchLock(repository, async (journal) => {
    if ((await tipOf(repository, branch)) !== undefined) throw nameTaken(id);
    if (worktree && existsSync(worktree)) throw nameTaken(id, `the worktree ${worktree} exists already`);
    try {
      writeFileSync(`${journal}.new`, JSON.stringify(publication));
      renameSync(`${journal}.new`, journal);
      if (base) await recordBase(repository, branch, base);
      if (worktree) {
        await checkOutInWorktree(repository, { branch, commit, worktree });
        await prepareWorktree(worktree);
      }
      await git(repository, ['update-ref', '-m', 'gate', HEADS + branch, commit, '']);
      await repository.request.stopIfCancelled();
    } catch (error) {
      await repository.request.undoDespiteCancel(() => withdraw(repository, publication, journal));
      throw error;
    }
    rmSync(journal);
  });
  repository.forgetRefsAndSettings();
}

/** The branch need not exist yet. */
export async function checkOutInWorktree(
  repository: Repository,
  { branch, commit, worktree }: Publication & { worktree: string },
): Promise<void> {
  makeFolders(dirname(worktree));
  await (await loadPorcelain()).addWorktree(repository, worktree, commit);
  await git(gitIn(repository.request, worktree), ['symbolic-ref', 'HEAD', HEADS + branch]);
}

export async function recordBase(repository: Repository, branch: string, base: string): Promise<void> {
  await git(repository, ['config', `branch.${branch}.gateBase`, base]);
}

/** For a branch that is not named after its change. */
export async function recordChange(repository: Repository, branch: string, id: string): Promise<void> {
  await git(repository, ['config', changeSettingOf(branch), id]);
}

/** Serialises what changes the list of branches and worktrees, after tidying up behind a killed holder. */
export async function withBranchLock<T>(repository: Repository, work: (journal: string) => Promise<T>): Promise<T> {
  const journal = journalOf(repository);
  const lock = await waitForLock(repository.request, lockOf(repository));
  try {
    await undoUnfinished(repository, journal);
    return await work(journal);
  } finally {
    await lock.release();
  }
}

export async function tidyUnfinishedPublication(repository: Repository): Promise<void> {
  const leftovers = [journalOf(repository), `${lockOf(repository)}.lock`];
  if (leftovers.some(existsSync)) await withBranchLock(repository, async () => {});
}

const lockOf = ({ paths }: Repository) => join(paths.commonDir, 'gate/branches');
const journalOf = (repository: Repository) => join(repository.paths.commonDir, 'gate/publishing.json');

async function tipOf(repository: Repository, branch: string): Promise<string | undefined> {
  const listing = await git(repository, ['for-each-ref', '--format=%(refname) %(objectname)', HEADS + branch]);
  return listing.startsWith(`${HEADS}${branch} `) ? listing.split(' ')[1] : undefined;
}

async function withdraw(repository: Repository, { branch, commit }: Publication, journal: string): Promise<void> {
  if ((await tipOf(repository, branch)) === commit) await git(repository, ['update-ref', '-d', HEADS + branch, commit]);
  await undoUnfinished(repository, journal);
}

async function undoUnfinished(repository: Repository, journal: string): Promise<void> {
  const text = textIfPresent(journal);
  const { branch, base, worktree }: Partial<Publication> = text === undefined ? {} : JSON.parse(text);
  if (branch !== undefined && (await tipOf(repository, branch)) === undefined) {
    const registered = worktree && (await listWorktrees(repository)).some(({ path }) => path === worktree);
    // A half-made worktree may lack the file by which git would recognise it. One that is gone, git just forgets.
    if (worktree) rmSync(worktree, { recursive: true, force: true });
    if (registered) await (await loadPorcelain()).removeWorktree(repository, worktree);
    if (base && (await gitOrNo(repository, ['config', baseSettingOf(branch)]))) {
      await git(repository, ['config', '--unset', baseSettingOf(branch)]);
    }
  }
  rmSync(journal, { force: true });
  rmSync(`${journal}.new`, { force: true });
}
