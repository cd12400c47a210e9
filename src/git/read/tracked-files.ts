import type { GitLocation, GitOptions } from '../process.js';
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

/** The submodules that the index names, each with its commit. */
export async function trackedSubmodules(
  location: GitLocation,
  options?: GitOptions,
): Promise<{ path: string; commit: string }[]> {
  return fieldsOf(await git(location, ['ls-files', '--stage', '-z'], options)).flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return commit && path ? { path, commit } : [];
  });
}
