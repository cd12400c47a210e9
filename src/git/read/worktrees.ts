import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { refusal } from '../../core/findings.js';
import { ifPresent, textIfPresent } from '../../system/files.js';
import { type GitLocation, git, gitIn, gitPath } from '../process.js';
import type { Repository } from '../repository.js';
import { localBranchOf } from './refs.js';

export interface Worktree {
  path: string;
  branch?: string;
  head?: string;
  main: boolean;
  locked: boolean;
  /** False for one whose folder has been deleted. */
  present: boolean;
}

export async function listWorktrees(location: GitLocation & Partial<Pick<Repository, 'paths'>>): Promise<Worktree[]> {
  const records = (await git(location, ['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  return records.flatMap((record, index) => {
    const lines = record.split('\0');
    const value = (label: string) => lines.find((line) => line.startsWith(`${label} `))?.slice(label.length + 1);
    // Where the git folder is kept apart from its checkout, git names the folder.
    const path = (value('worktree') === location.paths?.gitDir && location.paths?.root) || value('worktree');
    if (path === undefined || lines.includes('bare')) return [];
    return {
      path,
      branch: localBranchOf(value('branch')),
      head: value('HEAD'),
      main: index === 0,
      locked: lines.some((line) => line.startsWith('locked')),
      present: existsSync(path),
    };
  });
}

/** Where dependencies are installed. A bare repository has none, so the current one stands in. */
export function mainCheckoutAmong(worktrees: Worktree[], { cwd, paths }: Repository): string {
  return worktrees.find(({ main, path }) => main && path !== paths.commonDir)?.path ?? cwd;
}

export async function checkoutOn(location: GitLocation, branch: string): Promise<string | undefined> {
  const path = (await listWorktrees(location)).find((worktree) => worktree.branch === branch && worktree.present)?.path;
  if (path) requireLinked(path);
  return path;
}

/** Its link to the repository is gone, or leads nowhere since the repository has moved. */
export function isCutLoose(checkout: string): boolean {
  const link = ifPresent(() => statSync(join(checkout, '.git')));
  if (!link?.isFile()) return !link && existsSync(checkout);
  return !existsSync(resolve(checkout, readFileSync(join(checkout, '.git'), 'utf8').replace('gitdir: ', '').trim()));
}

export function requireLinked(checkout: string): void {
  if (!isCutLoose(checkout)) return;
  throw refusal('checkout-busy', 'a worktree has lost its link to this repository, as when the repository is moved', {
    path: checkout,
    hint: 'run `git worktree repair` here.',
  });
}

/** The branch that a checkout, which is detached meanwhile, is rebasing. */
export async function branchBeingRebased({ request }: Repository, checkout: string): Promise<string | undefined> {
  if (isCutLoose(checkout)) return undefined;
  return rebasedIn(dirname(await gitPath(gitIn(request, checkout), 'HEAD')))[0];
}

const rebasedIn = (gitDir: string) =>
  ['rebase-merge', 'rebase-apply'].flatMap(
    (state) => localBranchOf(textIfPresent(join(gitDir, state, 'head-name'))?.trim()) ?? [],
  );

/** Its checkout is detached meanwhile, and the end of the rebase would write over any move of the branch. */
export function isBeingRebased(commonDir: string, branch: string): boolean {
  const linked = ifPresent(() => readdirSync(join(commonDir, 'worktrees'))) ?? [];
  return [commonDir, ...linked.map((name) => join(commonDir, 'worktrees', name))].flatMap(rebasedIn).includes(branch);
}
