import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MIB } from '../../core/limits.js';
import { type FileState, idOf, kindOf } from '../../core/objects/file-state.js';
import type { TestJob } from '../../core/runs/job.js';
import type { Repository } from '../../git/repository.js';
import { isInside } from '../../system/files.js';
import type { LinkedPaths } from './link.js';
import { NODE_LOCKFILES } from './node-lockfiles.js';
import { PYTHON_LOCKFILES, packagesIn, pythonMisfit } from './python-lockfiles.js';

export interface Misfit {
  /** The lockfile or the manifest. */
  path: string;
  /** One package that is not installed as that file says. */
  name: string;
}

const isVenv = (folder: string) => existsSync(join(folder, 'pyvenv.cfg'));

/** Whether a linked folder is a package manager's, and not data that the tests borrow. */
export const holdsPackages = (mainCheckout: string, folder: string) =>
  basename(folder) === 'node_modules' || isVenv(join(mainCheckout, folder));

/** Compares the linked folders with the lockfiles of the job's base, after these edits. */
export async function findMisfit(
  { objects }: Repository,
  { baseCommit, edits, settings }: Pick<TestJob, 'baseCommit' | 'edits' | 'settings'>,
  mainCheckout: string,
  { folders }: LinkedPaths,
): Promise<Misfit | undefined> {
  const { tree } = await objects.commit(baseCommit);
  const textOf = async (path: string) => {
    const edit = edits.find((edited) => edited.path === path);
    const state: FileState | null | undefined = edit ? edit.after : await objects.stateAt(tree, path);
    return state && kindOf(state) === 'file'
      ? (await objects.blobWithin(idOf(state), 64 * MIB))?.toString()
      : undefined;
  };
  // Another project of the repository may be out of date, and that does not matter here.
  const isOwn = (folder: string) => isInside(folder, settings.cwd ?? '.') || isInside(settings.cwd ?? '.', folder);
  for (const folder of folders.filter((path) => holdsPackages(mainCheckout, path) && isOwn(dirname(path)))) {
    const packages = basename(folder) === 'node_modules' ? undefined : packagesIn(join(mainCheckout, folder));
    let hasLockfile = false;
    for (const file of packages ? PYTHON_LOCKFILES : Object.keys(NODE_LOCKFILES)) {
      const [path, isLockfile] = [join(dirname(folder), file), /lock|shrinkwrap/.test(file)];
      // A project may hold on to the lockfile of a package manager that it has left.
      const text: string | undefined = isLockfile && hasLockfile ? undefined : await textOf(path);
      hasLockfile ||= isLockfile && text !== undefined;
      const name =
        text &&
        (packages
          ? pythonMisfit(file, text, packages)
          : NODE_LOCKFILES[file]?.(text, join(mainCheckout, dirname(folder))));
      if (name) return { path, name };
    }
  }
  return undefined;
}
