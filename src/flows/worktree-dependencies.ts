import { join } from 'node:path';
import { messageOf, type Note, note } from '../core/findings.js';
import { elsewhere } from '../git/process.js';
import { readStatus } from '../git/status.js';
import { listWorktrees, mainCheckoutAmong } from '../git/worktrees.js';
import { foldersToLend, type Loan, lendFolder } from '../runner/lend.js';
import { keyFiles } from '../setup/keys.js';
import { stopIfInterrupted } from '../system/interrupt.js';
import { removeTree, withWorkspace } from '../system/workspace.js';
import type { Context } from './context.js';

/**
 * Lets an agent run the test in its new worktree. No verdict rests on these copies,
 * so a folder that can't be lent is only noted.
 */
export function lendToWorktree({ repository, progress }: Context, checkout: string, globs: string[]): Promise<Note[]> {
  return withWorkspace(async (workspace) => {
    const mainCheckout = mainCheckoutAmong(await listWorktrees(repository), repository);
    const loan = { globs, mainCheckout, checkout, workspace, plannedPaths: [], keyFiles: keyFiles() };
    const notes: Note[] = [];
    for (const path of await foldersToLend(loan)) {
      const obstacle = await lendIfIgnored(loan, path, progress);
      await stopIfInterrupted();
      const hint = 'to run tests in the worktree, install the dependencies there.';
      if (obstacle) notes.push(note('manual-step', `a folder was not lent: ${obstacle}`, { path, hint }));
    }
    return notes;
  });
}

/** Gives the reason if it was not lent. */
async function lendIfIgnored(loan: Loan, folder: string, progress: Context['progress']): Promise<string | undefined> {
  const failure = await lendFolder(loan, folder, progress).then(() => undefined, messageOf);
  if (failure !== undefined) return failure;
  // Asked afterwards, because a venv may bring its own .gitignore.
  const { unstaged } = await readStatus(elsewhere(loan.checkout));
  if (!unstaged.some(({ path }) => path.startsWith(`${folder}/`))) return undefined;
  removeTree(join(loan.checkout, folder));
  return 'git does not ignore it, so the hooks would take it for a surprise';
}
