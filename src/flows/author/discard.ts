import { existsSync } from 'node:fs';
import { branchOf } from '../../core/evidence/files.js';
import { finding, type Report, refusal, refuseIfAny, report } from '../../core/findings.js';
import { quote } from '../../core/text.js';
import { baseSettingOf } from '../../facts/target/target.js';
import { gitIn, gitPath } from '../../git/process.js';
import { HEADS, localBranchOf } from '../../git/read/refs.js';
import { readStatus, uncommittedFiles } from '../../git/read/status.js';
import { listWorktrees, type Worktree } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { deleteBranch, removeWorktree } from '../../git/write/branches.js';
import { recordBase, withBranchLock, worktreePathFor } from '../../git/write/publish.js';
import type { Context } from '../../steps/context.js';
import { list } from '../review/list.js';

/** Removes a change's worktree and branch. The result names the commit, so that it can be brought back. */
export async function discard(context: Context, name: string, { force = false }: { force?: boolean }): Promise<Report> {
  const { repository } = context;
  const { commits } = await repository.branches();
  const id = name.replace(branchOf(''), '');
  const ownWorktree = worktreePathFor(repository, id);
  const worktrees = await listWorktrees(repository);
  const isKnown = commits.has(HEADS + branchOf(id)) || worktrees.some(({ path }) => path === ownWorktree);
  // `start --here` leaves a change on a branch of another name.
  const branch = isKnown
    ? branchOf(id)
    : (await list(context, {})).changes?.find((change) => change.id === id || change.branch === name)?.branch;
  if (branch === undefined)
    throw refusal('usage', `there is no change ${quote(id)}`, { hint: '`gate list` shows them.' });

  const commit = commits.get(HEADS + branch);
  const inUse = worktrees.filter((worktree) => worktree.branch === branch || worktree.path === ownWorktree);
  for (const worktree of inUse) await requireDisposable(worktree, { branch, commit, ownWorktree, force });
  await withBranchLock(repository, async () => {
    await handDownBase(repository, branch);
    for (const { path } of inUse) await removeWorktree(repository, path);
    if (commit) await deleteBranch(repository, branch);
  });
  return report({ id, branch, commit });
}

/** Otherwise what is stacked on a change for a release branch would fall back to the usual target. */
async function handDownBase(repository: Repository, parent: string): Promise<void> {
  const base = await repository.setting(baseSettingOf(parent));
  if (!base) return;
  for (const ref of (await repository.branches()).commits.keys()) {
    const child = localBranchOf(ref);
    if (child && (await repository.setting(baseSettingOf(child))) === parent) await recordBase(repository, child, base);
  }
}

interface Discarding {
  branch: string;
  commit?: string;
  ownWorktree: string;
  force: boolean;
}

async function requireDisposable(
  worktree: Worktree,
  { branch, commit, ownWorktree, force }: Discarding,
): Promise<void> {
  const { path, head, main, locked, present } = worktree;
  if (main)
    throw refusal('checkout-busy', `the main checkout is on ${branch}`, { hint: 'switch to another branch first.' });
  if (force) return;
  const hint = 'move what you want to keep, or add --force to lose it.';
  const objection =
    (locked && 'is locked') ||
    (path !== ownWorktree && present && 'was not made by gate') ||
    (head !== commit && `is no longer on ${branch}`);
  if (objection) throw refusal('checkout-busy', `the worktree ${path} ${objection}`, { hint });
  if (!present) return;
  const submodules = await gitPath(gitIn(path), 'modules');
  if (existsSync(submodules))
    throw refusal('checkout-busy', `the worktree ${path} has submodules, whose commits may exist nowhere else`, {
      hint,
    });
  const unsaved = uncommittedFiles(await readStatus(gitIn(path)));
  refuseIfAny(
    unsaved.map((file) => finding('checkout-busy', `${path} holds work that is not committed`, { ...file, hint })),
  );
}
