import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import { isWellFormedPath } from '../../core/plan/paths.js';
import { matchingNames } from '../../core/policy/globs.js';
import { quote } from '../../core/text.js';
import { fieldsOf, git, gitIn } from '../../git/process.js';
import { copyFolder } from '../../system/copy.js';
import { isInside, realLocation } from '../../system/files.js';
import type { RequestScope } from '../../system/request.js';
import { removeTree } from '../../system/temp-folders.js';
import { relink } from './relink.js';

export interface LinkOptions {
  request: RequestScope;
  globs: string[];
  mainCheckout: string;
  checkout: string;
  plannedPaths: string[];
  keyFiles: string[];
}

export interface LinkedFolders {
  folders: string[];
  /** What they lead to outside the repository, such as a venv's interpreter. */
  outsidePaths: string[];
  notes: Note[];
}

/** Lends by copying: tools may write their caches, and nothing that a run does reaches the user's own folder. */
export async function linkDependencies(options: LinkOptions): Promise<LinkedFolders> {
  const folders = await foldersToLink(options);
  const outsidePaths: string[] = [];
  for (const folder of folders) outsidePaths.push(...(await linkFolder(options, folder)));
  const unmatched = globsOf(options).filter((glob) => !glob.startsWith('!') && !folders.some(matchingNames([glob])));
  const notes = unmatched.map((glob) =>
    note('link-unmatched', `the main checkout has no folder to lend for ${quote(glob)}`),
  );
  return { folders, outsidePaths, notes };
}

/** All or nothing. Gives what the folder leads to outside the repository. */
export async function linkFolder(options: LinkOptions, folder: string): Promise<string[]> {
  const { request, mainCheckout, checkout } = options;
  const [source, copy] = [realpathSync(join(mainCheckout, folder)), join(checkout, folder)];
  const isTracked = existsSync(copy) || options.plannedPaths.some((path) => isInside(folder, path));
  if (isTracked || !isInside(checkout, realLocation(copy)) || isInside(source, mainCheckout)) {
    throw refusal('setup-failed', '"link" names a folder that holds files of the tested tree', {
      path: folder,
      hint: 'lend only ignored folders, such as node_modules.',
    });
  }
  request.listener.progress(`Lending ${folder}`);
  mkdirSync(dirname(copy), { recursive: true });
  try {
    await copyFolder(request, source, copy);
    for (const key of options.keyFiles.map(realLocation)) {
      if (isInside(source, key)) rmSync(join(copy, relative(source, key)), { force: true });
    }
    return relink({ folder, source, copy, mainCheckout, checkout });
  } catch (error) {
    removeTree(copy);
    throw error;
  }
}

const globsOf = ({ globs }: Pick<LinkOptions, 'globs'>) => globs.map((glob) => glob.replace(/\/$/, ''));

export async function foldersToLink(
  options: Pick<LinkOptions, 'request' | 'globs' | 'mainCheckout'>,
): Promise<string[]> {
  const { request, mainCheckout } = options;
  const globs = globsOf(options);
  if (globs.length === 0) return [];
  const untracked = fieldsOf(await git(gitIn(request, mainCheckout), ['ls-files', '--others', '--directory', '-z']));
  const candidates = new Set([...untracked.map((path) => path.replace(/\/$/, '')), ...globs.filter(isWellFormedPath)]);
  const folders = [...candidates]
    .filter(matchingNames(globs))
    .filter((path) => existsSync(join(mainCheckout, path)) && statSync(join(mainCheckout, path)).isDirectory());
  return folders.filter((folder) => !folders.some((outer) => outer !== folder && isInside(outer, folder)));
}
