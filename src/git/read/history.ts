import type { CommitNode } from '../../core/objects/commit-graph.js';
import { textIfPresent } from '../../system/files.js';
import { git, gitOrNo, linesOf } from '../process.js';
import type { Repository } from '../repository.js';
import { isFullId } from './refs.js';

export interface CommitRange {
  include: string[];
  exclude: string[];
}

/** Parents first. With `most`, only that many of the newest. */
export async function commitsIn(repository: Repository, range: CommitRange, most = -1): Promise<CommitNode[]> {
  const input = [...range.include, ...range.exclude.map((id) => `^${id}`), ''].join('\n');
  const flags = ['--topo-order', '--reverse', '--no-commit-header', '--format=%H %T %P', `--max-count=${most}`];
  return linesOf(await git(repository, ['rev-list', ...flags, '--stdin'], { input })).map((line) => {
    const [id = '', tree = '', ...parents] = line.trim().split(' ');
    return { id, tree, parents };
  });
}

/** Those that the target has beyond `from`. */
export async function commitsTouching(repository: Repository, from: string, to: string, paths: string[]) {
  return linesOf(await git(repository, ['rev-list', '--full-history', `${from}..${to}`, '--', ...paths]));
}

/** With several heads, the merge bases of the target and the merge that they are about to become. */
export async function mergeBasesOf(repository: Repository, target: string, heads: string[]): Promise<string[]> {
  return linesOf(await gitOrNo(repository, ['merge-base', '--all', target, ...heads]));
}

export async function contains(repository: Repository, descendant: string, ancestor: string): Promise<boolean> {
  if (descendant === ancestor) return true;
  const ask = async () =>
    (await gitOrNo(repository, ['merge-base', '--is-ancestor', ancestor, descendant])) !== undefined;
  return isFullId(descendant) && isFullId(ancestor)
    ? repository.rememberForHooks(`${descendant} contains ${ancestor}`, ask)
    : ask();
}

export async function hasCommit(repository: Repository, id: string): Promise<boolean> {
  const info = await repository.objects.info(id);
  return info?.type === 'commit' && info.id === id;
}

/** Those that no other of the commits contains. */
export async function newestOf(repository: Repository, commits: string[]): Promise<string[]> {
  return commits.length < 2 ? commits : linesOf(await git(repository, ['merge-base', '--independent', ...commits]));
}

export async function distanceBetween(repository: Repository, base: string, head: string) {
  const counts = await git(repository, ['rev-list', '--count', '--left-right', `${base}...${head}`]);
  const [behind = 0, ahead = 0] = counts.split('\t').map(Number);
  return { ahead, behind };
}

export const isShallow = ({ paths }: Repository) => Boolean(textIfPresent(paths.shallowFile));

/** Whether a shallow clone cuts history off somewhere in the range. */
export async function isCutOff(repository: Repository, range: CommitRange): Promise<boolean> {
  const boundary = new Set(linesOf(textIfPresent(repository.paths.shallowFile)));
  if (boundary.size === 0) return false;
  for (const { id } of await commitsIn(repository, range)) {
    // A first commit can be listed as a boundary too.
    if (boundary.has(id) && (await repository.objects.commit(id)).parents.length > 0) return true;
  }
  return false;
}

/** Where a branch has been, newest first, as far as this clone remembers. */
export async function earlierTipsOf(repository: Repository, ref: string, max: number): Promise<string[]> {
  return linesOf(await git(repository, ['rev-list', '--walk-reflogs', `--max-count=${max}`, ref, '--']));
}

export async function isChangedSince(repository: Repository, tip: string, path: string, seconds: number) {
  return (await git(repository, ['rev-list', '-1', `--max-age=${seconds + 1}`, tip, '--', path])) !== '';
}
