import { join } from 'node:path';
import { messageOf, type Note, note } from '../../core/findings.js';
import { gitIn } from '../../git/process.js';
import { readStatus } from '../../git/read/status.js';
import { listWorktrees, mainCheckoutAmong } from '../../git/read/worktrees.js';
import { foldersToLend, lendFolder } from '../../runner/dependencies/link.js';
import { keyFiles } from '../../signing/keys.js';
import { stopIfInterrupted } from '../../system/request.js';
import { removeTree, withTempFolder } from '../../system/temp-folders.js';
import type { Context } from '../context.js';

/**
 * Lets an agent run the test in its new worktree. No verdict rests on these copies,
 * so a folder that can't be lent is only noted.
 */
export function lendToWorktree({ repository, progress }: Context, checkout: string, globs: string[]): Promise<Note[]> {
  return withTempFolder(async (workspace) => {
    const mainCheckout = mainCheckoutAmong(await listWorktrees(repository), repository);
    const loan = { globs, mainCheckout, checkout, workspace, plannedPaths: [], keyFiles: keyFiles() };
    const folders = await foldersToLend(loan);
    const obstacles = new Map<string, string>();
    for (const folder of folders) {
      await lendFolder(loan, folder, progress).catch((error) => obstacles.set(folder, messageOf(error)));
      await stopIfInterrupted();
    }
    // Asked afterwards, because a venv may bring its own .gitignore.
    const lent = folders.filter((folder) => !obstacles.has(folder));
    for (const folder of await notIgnoredAmong(lent, checkout)) {
      removeTree(join(checkout, folder));
      obstacles.set(folder, 'git does not ignore it, so the hooks would take it for a surprise');
    }
    await stopIfInterrupted();
    const hint = 'to run tests in the worktree, install the dependencies there.';
    return folders
      .filter((path) => obstacles.has(path))
      .map((path) => note('manual-step', `a folder was not lent: ${obstacles.get(path)}`, { path, hint }));
  });
}

async function notIgnoredAmong(folders: string[], checkout: string): Promise<string[]> {
  if (folders.length === 0) return [];
  const { unstaged } = await readStatus(gitIn(checkout));
  return folders.filter((folder) => unstaged.some(({ path }) => path.startsWith(`${folder}/`)));
}
