import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { branchOf } from '../../core/evidence/files.js';
import { messageOf, type Note, note } from '../../core/findings.js';
import type { Contract } from '../../core/policy/policy.js';
import type { Context } from '../../git/context.js';
import { gitIn } from '../../git/process.js';
import { readImpersonalStatus } from '../../git/read/status.js';
import { listWorktrees, mainCheckoutAmong } from '../../git/read/worktrees.js';
import { worktreePathFor } from '../../git/write/publish.js';
import { linkFile, linkFolder, pathsToLink } from '../../runner/dependencies/link.js';
import { secretPaths } from '../../runner/sandbox/secrets.js';
import type { RequestScope } from '../../system/request.js';
import { removeTree } from '../../system/temp-folders.js';
import { removeChange } from './remove.js';
import { cloneSubmodules } from './worktree-submodules.js';

/** Copying is slow, so it comes after the branch is made and its lock released. Ctrl-C must still leave nothing. */
export async function prepareCheckoutOrUndo(context: Context, id: string, contract: Contract): Promise<Note[]> {
  const { request, repository } = context;
  const worktree = worktreePathFor(repository, id);
  try {
    return await prepareCheckout(context, worktree, contract);
  } catch (error) {
    await request.undoDespiteCancel(() => removeChange(repository, branchOf(id), [worktree]));
    throw error;
  }
}

export async function prepareCheckout(context: Context, worktree: string, contract: Contract): Promise<Note[]> {
  const { request, repository } = context;
  const ofSubmodules = existsSync(join(worktree, '.gitmodules'))
    ? await cloneSubmodules(request, mainCheckoutAmong(await listWorktrees(repository), repository), worktree)
    : [];
  return [...ofSubmodules, ...(contract.link.length > 0 ? await linkIntoWorktree(context, worktree, contract) : [])];
}

/**
 * Lets an agent run the test in its new worktree. No verdict rests on these copies,
 * so a folder that can't be linked is only noted.
 */
async function linkIntoWorktree(
  { request, repository }: Context,
  checkout: string,
  { link: globs, install }: Contract,
): Promise<Note[]> {
  const mainCheckout = mainCheckoutAmong(await listWorktrees(repository), repository);
  const options = { request, globs, mainCheckout, checkout, editedPaths: [], secrets: await secretPaths(repository) };
  const { folders, files } = await pathsToLink(options);
  for (const file of files) linkFile(options, file);
  const installing = install ? `run \`${install.run.join(' && ')}\`` : 'install the dependencies';
  const hint = `to run tests in the worktree, ${installing} there.`;
  const notes =
    install && folders.length + files.length === 0
      ? [note('link-unmatched', 'the main checkout has no dependencies to copy', { hint })]
      : [];
  const notLinked = (path: string, why: string, remedy: string) =>
    notes.push(
      note('manual-step', `a ${files.includes(path) ? 'file' : 'folder'} was not linked: ${why}`, {
        path,
        hint: remedy,
      }),
    );
  for (const folder of folders) {
    await linkFolder(options, folder).catch((error) => notLinked(folder, messageOf(error), hint));
    await request.stopIfCancelled();
  }
  // Asked afterwards, because a venv may bring its own .gitignore.
  const linked = [...folders, ...files].filter((path) => !notes.some((said) => said.path === path));
  for (const path of await notIgnoredAmong(request, linked, checkout)) {
    removeTree(join(checkout, path));
    const why = 'no .gitignore names it, so the hooks would take it for a surprise';
    notLinked(path, why, 'add it to .gitignore on the target. Then each new checkout gets a copy.');
  }
  await request.stopIfCancelled();
  return notes;
}

async function notIgnoredAmong(request: RequestScope, folders: string[], checkout: string): Promise<string[]> {
  if (folders.length === 0) return [];
  const { unstaged } = await readImpersonalStatus(gitIn(request, checkout));
  return folders.filter((folder) => unstaged.some(({ path }) => `${path}/`.startsWith(`${folder}/`)));
}
