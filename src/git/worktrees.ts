import { existsSync } from 'node:fs';
import { git, type Place } from './process.js';
import { localBranchOf } from './refs.js';

export interface Worktree {
  path: string;
  branch?: string;
  main: boolean;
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
    return { path, branch: localBranchOf(value('branch')), main: index === 0, present: existsSync(path) };
  });
}

export async function checkoutOn(place: Place, branch: string): Promise<string | undefined> {
  return (await listWorktrees(place)).find((worktree) => worktree.branch === branch && worktree.present)?.path;
}
