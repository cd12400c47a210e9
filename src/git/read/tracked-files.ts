import { fieldsOf, git } from '../process.js';
import type { Repository } from '../repository.js';

export interface TrackedFile {
  path: string;
  blob: string;
}

/** The regular files of a commit. */
export async function trackedFiles(repository: Repository, commit: string): Promise<TrackedFile[]> {
  return fieldsOf(await git(repository, ['ls-tree', '-r', '-z', '--full-tree', commit])).flatMap((entry) => {
    const [, blob, path] = /^100\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    return blob && path ? { path, blob } : [];
  });
}

/** Everything below a tree that is no folder, links and submodules too. */
export async function pathsInTree(repository: Repository, tree: string): Promise<string[]> {
  return fieldsOf(await git(repository, ['ls-tree', '-r', '-z', '--full-tree', '--name-only', tree]));
}

/** The files of the user's checkout that are tracked, or could be. */
export async function checkoutFiles(repository: Repository): Promise<string[]> {
  return [
    ...new Set(fieldsOf(await git(repository, ['ls-files', '-z', '--cached', '--others', '--exclude-standard']))),
  ];
}
