import { existsSync } from 'node:fs';
import { finding, refusal, refuseIfAny } from '../../core/findings.js';
import { inWords } from '../../core/objects/file-state.js';
import { isAgentCheckout, workFolderOf } from '../../git/agent-checkout.js';
import { gitIn, gitPath } from '../../git/process.js';
import { baseSettingOf, HEADS, localBranchOf } from '../../git/read/refs.js';
import { readStatus, uncommittedFiles } from '../../git/read/status.js';
import { listWorktrees, requireLinked, type Worktree } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { deleteBranch, removeWorktree } from '../../git/write/branches.js';
import { isMadeByGate, recordBase, withBranchLock } from '../../git/write/publish.js';
import type { RequestScope } from '../../system/request.js';
import { removeTree } from '../../system/temp-folders.js';
import { releaseObjects } from './kept-objects.js';
import { isAtWork, readRecord } from './work-record.js';
import { submodulesHoldWork } from './worktree-submodules.js';

/** Removes a change's branch and these worktrees, with whatever they hold. */
export function removeChange(repository: Repository, branch: string, worktrees: string[]): Promise<void> {
  return withBranchLock(repository, async () => {
    // The wait for the lock may have been long, and a read that Ctrl-C has ended would be remembered as failed.
    repository.forgetRefsAndSettings();
    await handDownBase(repository, branch);
    const present = (await listWorktrees(repository)).filter(({ path }) => worktrees.includes(path));
    for (const { path } of present) await removeCheckout(repository, path);
    if ((await repository.branches()).commits.has(HEADS + branch)) await deleteBranch(repository, branch);
  });
}

/** With what `gate work` keeps beside it. */
export async function removeCheckout(repository: Repository, path: string): Promise<void> {
  await removeWorktree(repository, path);
  if (isMadeByGate(path)) await removeWorkFolder(repository, path);
}

export async function removeWorkFolder({ request, paths }: Repository, checkout: string): Promise<void> {
  removeTree(workFolderOf(checkout));
  // The user may be in the checkout that has just gone.
  const location = gitIn(request, paths.commonDir);
  await releaseObjects({ ...location, env: { ...location.env, GIT_DIR: paths.commonDir } }, checkout);
}

/** Otherwise what is stacked on a change for a release branch would fall back to the usual target. */
async function handDownBase(repository: Repository, parent: string): Promise<void> {
  const base = await repository.setting(baseSettingOf(parent));
  const { commits } = await repository.branches();
  if (!base) return;
  for (const child of [...commits.keys()].map(localBranchOf)) {
    if (child && (await repository.setting(baseSettingOf(child))) === parent) await recordBase(repository, child, base);
  }
}

export interface Discarding {
  branch: string;
  commit?: string;
  ownWorktree: string;
  force: boolean;
}

/** Throws if removing the worktree would lose someone's work. */
export async function requireDisposable(
  request: RequestScope,
  worktree: Worktree,
  { branch, commit, ownWorktree, force }: Discarding,
) {
  const { path, head, main, locked, present } = worktree;
  if (main)
    throw refusal('checkout-busy', `the main checkout is on ${branch}`, { hint: 'switch to another branch first.' });
  if (force) return;
  requireLinked(path);
  const hint = 'move what you want to keep, or add --force to lose it.';
  const { handedOver, aside } = readRecord(path) ?? {};
  const objection =
    (isAtWork(path) && 'has an agent at work') ||
    (aside && `holds ${aside}`) ||
    (locked && 'is locked') ||
    (handedOver && 'has commits that `gate work --continue` has yet to fetch') ||
    (path !== ownWorktree && present && 'was not made by gate') ||
    (head !== commit && `is no longer on ${branch}`) ||
    (present &&
      existsSync(await gitPath(gitIn(request, path), 'modules')) &&
      'has submodules, whose commits may exist nowhere else') ||
    (present && !isAgentCheckout(path) && (await submodulesHoldWork(request, path)) && 'holds work inside a submodule');
  if (objection) throw refusal('checkout-busy', `the worktree ${path} ${objection}`, { hint });
  if (!present) return;
  const unsaved = uncommittedFiles(await readStatus(gitIn(request, path)));
  const message = `${path} holds work that is not committed`;
  refuseIfAny({ findings: unsaved.map((file) => finding('checkout-busy', message, { ...inWords(file), hint })) });
}
