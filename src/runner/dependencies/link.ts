import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import { isWellFormedPath } from '../../core/plan/paths.js';
import { matchingNames } from '../../core/policy/globs.js';
import { quote } from '../../core/text.js';
import { fieldsOf, git, gitIn } from '../../git/process.js';
import { copyFolder } from '../../system/copy.js';
import { isInside, realLocation } from '../../system/files.js';
import { removeTree } from '../../system/temp-folders.js';
import { relink } from './relink.js';

export interface Loan {
  globs: string[];
  mainCheckout: string;
  checkout: string;
  workspace: string;
  plannedPaths: string[];
  keyFiles: string[];
}

export interface Lent {
  folders: string[];
  /** What they lead to outside the repository, such as a venv's interpreter. */
  outsidePaths: string[];
  notes: Note[];
}

/** Lends by copying: tools may write their caches, and nothing that a run does reaches the user's own folder. */
export async function lendFolders(loan: Loan, progress: (step: string) => void): Promise<Lent> {
  const folders = await foldersToLend(loan);
  const outsidePaths: string[] = [];
  for (const folder of folders) outsidePaths.push(...(await lendFolder(loan, folder, progress)));
  const unmatched = globsOf(loan).filter((glob) => !glob.startsWith('!') && !folders.some(matchingNames([glob])));
  const notes = unmatched.map((glob) =>
    note('link-unmatched', `the main checkout has no folder to lend for ${quote(glob)}`),
  );
  return { folders, outsidePaths, notes };
}

/** All or nothing. Gives what the folder leads to outside the repository. */
export async function lendFolder(loan: Loan, folder: string, progress: (step: string) => void): Promise<string[]> {
  const { mainCheckout, checkout } = loan;
  const [source, copy] = [realpathSync(join(mainCheckout, folder)), join(checkout, folder)];
  const isTracked = existsSync(copy) || loan.plannedPaths.some((path) => isInside(folder, path));
  if (isTracked || !isInside(checkout, realLocation(copy)) || isInside(source, mainCheckout)) {
    throw refusal('setup-failed', '"link" names a folder that holds files of the tested tree', {
      path: folder,
      hint: 'lend only ignored folders, such as node_modules.',
    });
  }
  progress(`Lending ${folder}`);
  mkdirSync(dirname(copy), { recursive: true });
  try {
    await copyFolder(source, copy, loan.workspace);
    for (const key of loan.keyFiles.map(realLocation)) {
      if (isInside(source, key)) rmSync(join(copy, relative(source, key)), { force: true });
    }
    return relink({ folder, source, copy, mainCheckout, checkout });
  } catch (error) {
    removeTree(copy);
    throw error;
  }
}

const globsOf = ({ globs }: Loan) => globs.map((glob) => glob.replace(/\/$/, ''));

export async function foldersToLend(loan: Loan): Promise<string[]> {
  const { mainCheckout } = loan;
  const globs = globsOf(loan);
  if (globs.length === 0) return [];
  const untracked = fieldsOf(await git(gitIn(mainCheckout), ['ls-files', '--others', '--directory', '-z']));
  const candidates = new Set([...untracked.map((path) => path.replace(/\/$/, '')), ...globs.filter(isWellFormedPath)]);
  const folders = [...candidates]
    .filter(matchingNames(globs))
    .filter((path) => existsSync(join(mainCheckout, path)) && statSync(join(mainCheckout, path)).isDirectory());
  return folders.filter((folder) => !folders.some((outer) => outer !== folder && isInside(outer, folder)));
}
