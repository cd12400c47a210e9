import { existsSync } from 'node:fs';
import { removeChange, removeWorkFolder, requireDisposable } from '../../changes/branches/remove.js';
import { listChanges } from '../../changes/describe/list.js';
import { branchOf, idOfBranch, isChangeId } from '../../core/evidence/files.js';
import { type Report, refusal, report } from '../../core/findings.js';
import { listed, quote } from '../../core/text.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { HEADS } from '../../git/read/refs.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { undoInterruptedUpdates } from '../../git/write/checkout-update.js';
import { worktreeAmong } from '../../git/write/publish.js';
import { removeTree } from '../../system/temp-folders.js';

export type DiscardResult = Report<{ id: string; branch: string; commit?: string }>;

/** Removes a change's worktree and branch. The result names the commit, so that it can be brought back. */
export async function discard(
  { request, repository }: Context,
  name: string,
  { force = false }: { force?: boolean },
): Promise<DiscardResult> {
  const { commits } = await repository.branches();
  const id = idOfBranch(name);
  await undoInterruptedUpdates(repository);
  const worktrees = await listWorktrees(repository);
  const ownWorktree = worktreeAmong(worktrees, repository, id);
  // Git has been made to forget it, so nothing can say what it holds.
  const isOrphan = isChangeId(id) && existsSync(ownWorktree) && !worktrees.some(({ path }) => path === ownWorktree);
  if (isOrphan && !force) {
    throw refusal('checkout-busy', `git no longer knows the worktree ${ownWorktree}`, {
      hint: 'move what you want to keep, then add --force.',
    });
  }
  if (isOrphan) {
    removeTree(ownWorktree);
    await removeWorkFolder(repository, ownWorktree);
  }
  const isOwn = isOrphan || commits.has(HEADS + branchOf(id)) || worktrees.some(({ path }) => path === ownWorktree);
  // A branch of exactly that name is the one that is meant, though agent/ may have its namesake.
  const branch =
    isOwn && (name === branchOf(id) || !commits.has(HEADS + name) || isChangeId(name))
      ? branchOf(id)
      : await otherBranchOf(repository, name);

  const commit = commits.get(HEADS + branch);
  const inUse = worktrees.filter(
    (worktree) => worktree.branch === branch || (branch === branchOf(id) && worktree.path === ownWorktree),
  );
  for (const worktree of inUse) await requireDisposable(request, worktree, { branch, commit, ownWorktree, force });
  await removeChange(
    repository,
    branch,
    inUse.map(({ path }) => path),
  );
  return report({}, { id, branch, commit });
}

/** `start --here` leaves a change on a branch of another name. */
async function otherBranchOf(repository: Repository, name: string): Promise<string> {
  const changes = await listChanges(repository, await loadTarget(repository));
  const named = changes.filter(({ branch }) => branch === name);
  const branches = (named.length > 0 ? named : changes.filter(({ id }) => id === name)).flatMap(
    ({ branch }) => branch ?? [],
  );
  if (branches.length > 1)
    throw refusal('usage', `several branches hold ${quote(name)}`, { hint: `name one: ${listed(branches)}.` });
  if (!branches[0]) throw refusal('usage', `there is no change ${quote(name)}`, { hint: '`gate list` shows them.' });
  return branches[0];
}
