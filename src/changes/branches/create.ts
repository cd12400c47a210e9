import { randomBytes } from 'node:crypto';
import { branchOf, folderOf, idFromGoal, isChangeId } from '../../core/evidence/files.js';
import { refusal } from '../../core/findings.js';
import { quote } from '../../core/text.js';
import type { Target } from '../../facts/target/policy.js';
import { HEADS } from '../../git/read/refs.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import {
  checkOutInWorktree,
  loadPorcelain,
  nameTaken,
  publish,
  tidyUnfinishedPublication,
  withBranchLock,
  worktreePathFor,
} from '../../git/write/publish.js';
import { armWorktree, notesOnMissingHooks } from '../../setup/hooks/shims.js';

export const newId = (goal: string) => idFromGoal(goal, randomBytes(3).toString('hex'));

export async function requireUnusedId(repository: Repository, target: Target, id: string): Promise<void> {
  if (!isChangeId(id)) {
    throw refusal('usage', `${quote(id)} cannot be a change's id`, {
      hint: 'use up to 64 of a-z, 0-9 and hyphens, with no hyphen first.',
    });
  }
  if (await repository.objects.stateAt(target.tree, folderOf(id))) {
    throw refusal('name-taken', `${target.name} has a change called ${id} already`);
  }
}

/** Spares a wasted test run. Who wins a name is settled when the branch is made. */
export async function requireFreeName(repository: Repository, target: Target, id: string): Promise<void> {
  await requireUnusedId(repository, target, id);
  await tidyUnfinishedPublication(repository);
  if ((await repository.branches()).commits.has(HEADS + branchOf(id))) throw nameTaken(id);
}

/** What to record as a branch's `gateBase`. Among several `gate.base`, another could later be the nearer one. */
export async function baseToRecord(repository: Repository, target: Target, base?: string): Promise<string | undefined> {
  const usualBases = (await repository.config()).get('gate.base') ?? [];
  if (base === undefined) return usualBases.length > 1 ? target.name : undefined;
  return target.branch !== undefined && !/[~^]/.test(base) ? target.name : target.commit;
}

export async function createChangeBranch(
  repository: Repository,
  change: { id: string; commit: string; base?: string; keep?: boolean },
) {
  const { id, commit, base } = change;
  const branch = branchOf(id);
  const worktree = change.keep ? worktreePathFor(repository, id) : undefined;
  const hooksPath = await repository.setting('core.hookspath');
  await publish(repository, id, { branch, commit, base, worktree }, async (path) => armWorktree(path, hooksPath));
  const notes = worktree ? notesOnMissingHooks(repository.cwd, worktree, hooksPath) : [];
  return { id, branch, commit, worktree, notes };
}

/** A new worktree for a branch that exists, in place of one that has gone. */
export function restoreCheckout(
  repository: Repository,
  checkout: string,
  branch: string,
  commit: string,
): Promise<void> {
  return withBranchLock(repository, async () => {
    if ((await listWorktrees(repository)).some(({ path }) => path === checkout))
      await (await loadPorcelain()).removeWorktree(repository, checkout);
    await checkOutInWorktree(repository, { branch, commit, worktree: checkout });
    armWorktree(checkout, await repository.setting('core.hookspath'));
  });
}
