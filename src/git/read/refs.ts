import { type GitLocation, git, gitOrNo, linesOf } from '../process.js';

export const HEADS = 'refs/heads/';
export const REMOTES = 'refs/remotes/';

export interface Branches {
  /** Local and remote-tracking branches by full name. Only exact names count: git's own lookup prefers a tag. */
  commits: Map<string, string>;
  /** Where refs such as `refs/remotes/origin/HEAD` point. */
  symbolic: Map<string, string>;
  /** HEAD's branch, which may have no commit yet. Absent when HEAD is detached. */
  current?: string;
}

export async function readBranches(location: GitLocation): Promise<Branches> {
  const format = '--format=%(objectname) %(refname) %(symref) %(HEAD)';
  const branches: Branches = { commits: new Map(), symbolic: new Map() };
  let headRef: string | undefined;
  for (const line of linesOf(await git(location, ['for-each-ref', format, HEADS, REMOTES]))) {
    const [commit = '', ref = '', pointsAt, mark] = line.split(' ');
    branches.commits.set(ref, commit);
    if (pointsAt) branches.symbolic.set(ref, pointsAt);
    if (mark === '*') headRef = ref;
  }
  headRef ??= await gitOrNo(location, ['symbolic-ref', '--quiet', 'HEAD']);
  return { ...branches, current: localBranchOf(headRef) };
}

export function localBranchOf(ref: string | undefined): string | undefined {
  return ref?.startsWith(HEADS) ? ref.slice(HEADS.length) : undefined;
}

export const isNullId = (id: string) => /^0+$/.test(id);
export const isFullId = (text: string) => /^[0-9a-f]{40}([0-9a-f]{24})?$/.test(text);

/** The git settings in which a branch's target, and the id of a change that it is not named after, are recorded. */
export const baseSettingOf = (branch: string) => `branch.${branch}.gatebase`;
export const changeSettingOf = (branch: string) => `branch.${branch}.gatechange`;
