import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { branchOf } from '../../core/evidence/files.js';
import { messageOf, type Note, note } from '../../core/findings.js';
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
export async function prepareCheckoutOrUndo(context: Context, id: string, globs: string[]): Promise<Note[]> {
  const { request, repository } = context;
  const worktree = worktreePathFor(repository, id);
  try {
    return await prepareCheckout(context, worktree, globs);
  } catch (error) {
    await request.undoDespiteCancel(() => removeChange(repository, branchOf(id), [worktree]));
    throw error;
  }
}

export async function prepareCheckout(context: Context, worktree: string, globs: string[]): Promise<Note[]> {
  const { request, repository } = context;
  const ofSubmodules = existsSync(join(worktree, '.gitmodules'))
    ? await cloneSubmodules(request, mainCheckoutAmong(await listWorktrees(repository), repository), worktree)
    : [];
  return [...ofSubmodules, ...(globs.length > 0 ? await linkIntoWorktree(context, worktree, globs) : [])];
}

/**
 * Lets an agent run the test in its new worktree. No verdict rests on these copies,
 * so a folder that can't be linked is only noted.
 */
async function linkIntoWorktree({ request, repository }: Context, checkout: string, globs: string[]): Promise<Note[]> {
  const mainCheckout = mainCheckoutAmong(await listWorktrees(repository), repository);
  const options = { request, globs, mainCheckout, checkout, editedPaths: [], secrets: await secretPaths(repository) };
  const { folders, files } = await pathsToLink(options);
  for (const file of files) linkFile(options, file);
  const obstacles = new Map<string, string>();
  for (const folder of folders) {
    await linkFolder(options, folder).catch((error) => obstacles.set(folder, messageOf(error)));
    await request.stopIfCancelled();
  }
  // Asked afterwards, because a venv may bring its own .gitignore.
  const linked = [...folders.filter((folder) => !obstacles.has(folder)), ...files];
  for (const folder of await notIgnoredAmong(request, linked, checkout)) {
    removeTree(join(checkout, folder));
    obstacles.set(folder, 'no .gitignore names it, so the hooks would take it for a surprise');
  }
  await request.stopIfCancelled();
  const hint = 'to run tests in the worktree, install the dependencies there.';
  return [...folders, ...files]
    .filter((path) => obstacles.has(path))
    .map((path) =>
      note('manual-step', `a ${files.includes(path) ? 'file' : 'folder'} was not linked: ${obstacles.get(path)}`, {
        path,
        hint,
      }),
    );
}

async function notIgnoredAmong(request: RequestScope, folders: string[], checkout: string): Promise<string[]> {
  if (folders.length === 0) return [];
  const { unstaged } = await readImpersonalStatus(gitIn(request, checkout));
  return folders.filter((folder) => unstaged.some(({ path }) => `${path}/`.startsWith(`${folder}/`)));
}
