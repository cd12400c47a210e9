import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, textIfPresent } from '../system/files.js';
import { git, type Place } from './process.js';
import { localBranchOf } from './refs.js';
import type { Repository } from './repository.js';

export interface Worktree {
  path: string;
  branch?: string;
  head?: string;
  main: boolean;
  locked: boolean;
  /** False for one whose folder has been deleted. */
  present: boolean;
}

export async function listWorktrees(place: Place): Promise<Worktree[]> {
  const records = (await git(place, ['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  return records.flatMap((record, index) => {
    const lines = record.split('\0');
    const value = (label: string) => lines.find((line) => line.startsWith(`${label} `))?.slice(label.length + 1);
    const path = value('worktree');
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
export function mainCheckoutAmong(worktrees: Worktree[], { cwd, location }: Repository): string {
  return worktrees.find(({ main, path }) => main && path !== location.commonDir)?.path ?? cwd;
}

export async function checkoutOn(place: Place, branch: string): Promise<string | undefined> {
  return (await listWorktrees(place)).find((worktree) => worktree.branch === branch && worktree.present)?.path;
}

/** Its checkout is detached meanwhile, and the end of the rebase would write over any move of the branch. */
export function isBeingRebased(commonDir: string, branch: string): boolean {
  const linked = ifPresent(() => readdirSync(join(commonDir, 'worktrees'))) ?? [];
  return [commonDir, ...linked.map((name) => join(commonDir, 'worktrees', name))]
    .flatMap((gitDir) =>
      ['rebase-merge', 'rebase-apply'].map((state) => textIfPresent(join(gitDir, state, 'head-name'))),
    )
    .some((ref) => localBranchOf(ref?.trim()) === branch);
}
