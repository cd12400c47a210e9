import { copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import { isWellFormedPath } from '../../core/plan/paths.js';
import { matchingNames } from '../../core/policy/globs.js';
import { quote } from '../../core/text.js';
import { fieldsOf, git, gitIn } from '../../git/process.js';
import { copyFolder } from '../../system/copy.js';
import { ifPresent, isInside, realLocation } from '../../system/files.js';
import type { RequestScope } from '../../system/request.js';
import { removeTree } from '../../system/temp-folders.js';
import { relink } from './relink.js';

export interface LinkOptions {
  request: RequestScope;
  globs: string[];
  mainCheckout: string;
  checkout: string;
  editedPaths: string[];
  secrets: string[];
  /** Where linked files go, if not into the checkout. */
  filesTo?: string;
}

export interface LinkedPaths {
  folders: string[];
  files: string[];
  /** Those of them that come from an install of the target's, and not from the user's checkout. */
  installed?: Installed;
}

export interface Installed {
  /** All that decides what was installed. */
  key: string;
  checkout: string;
  home: string;
  folders: string[];
  files: string[];
}

/** The checkout from which a linked path comes. */
export const originOf = (mainCheckout: string, { installed }: LinkedPaths, path: string) =>
  installed?.folders.includes(path) || installed?.files.includes(path) ? installed.checkout : mainCheckout;

export interface LinkedDependencies {
  /** What they lead to outside the repository, such as a venv's interpreter. */
  outsidePaths: string[];
  notes: Note[];
}

/** Tools may write their caches, and nothing that a run does reaches the user's own folder. `linkOne` sees to that. */
export async function linkDependencies(
  options: LinkOptions,
  paths: LinkedPaths,
  linkOne: (options: LinkOptions, folder: string) => Promise<string[]>,
): Promise<LinkedDependencies> {
  const { folders, files, installed } = paths;
  const from = (path: string) => ({ ...options, mainCheckout: originOf(options.mainCheckout, paths, path) });
  const outsidePaths: string[] = [];
  for (const folder of folders) outsidePaths.push(...(await linkOne(from(folder), folder)));
  for (const file of files) linkFile(from(file), file);
  const linked = [...folders, ...files];
  const unmatched = linkGlobs(options.globs).filter(
    (glob) => !installed && !glob.startsWith('!') && !linked.some(matchingNames([glob])),
  );
  const notes = unmatched.map((glob) =>
    note('link-unmatched', `the main checkout has no folder or ignored file to link for ${quote(glob)}`),
  );
  return { outsidePaths, notes };
}

/** The tested tree's own file comes first, and a signing key is never linked. */
export function linkFile(
  { mainCheckout, checkout, editedPaths, secrets, filesTo = checkout }: LinkOptions,
  file: string,
): void {
  const [source, copy] = [realpathSync(join(mainCheckout, file)), join(checkout, file)];
  const isTaken = lstatSync(copy, { throwIfNoEntry: false }) !== undefined || editedPaths.includes(file);
  if (isTaken || !isInside(realLocation(checkout), realLocation(copy)) || secrets.map(realLocation).includes(source))
    return;
  mkdirSync(dirname(join(filesTo, file)), { recursive: true });
  copyFileSync(source, join(filesTo, file));
}

/** Throws unless the checkout has room for it. */
export function sourceOfLinkedFolder(options: LinkOptions, folder: string): string {
  const { mainCheckout, checkout } = options;
  const [source, copy] = [realpathSync(join(mainCheckout, folder)), join(checkout, folder)];
  const isTracked = existsSync(copy) || options.editedPaths.some((path) => isInside(folder, path));
  if (isTracked || !isInside(realLocation(checkout), realLocation(copy)) || isInside(source, mainCheckout)) {
    throw refusal('setup-failed', '"link" names a folder that holds files of the tested tree', {
      path: folder,
      hint: 'link only ignored folders, such as node_modules.',
    });
  }
  return source;
}

/** Links by copying, all or nothing. Gives what the folder leads to outside the repository. */
export async function linkFolder(options: LinkOptions, folder: string): Promise<string[]> {
  const { request, mainCheckout, checkout } = options;
  const [source, copy] = [sourceOfLinkedFolder(options, folder), join(checkout, folder)];
  request.listener.progress(`Copying ${folder}`);
  mkdirSync(dirname(copy), { recursive: true });
  try {
    await copyFolder(request, source, copy);
    for (const key of options.secrets.map(realLocation)) {
      if (isInside(source, key)) removeTree(join(copy, relative(source, key)));
    }
    return relink({ folder, source, copy, patch: copy, mainCheckout, checkout });
  } catch (error) {
    removeTree(copy);
    throw error;
  }
}

export const linkGlobs = (globs: string[]) => globs.map((glob) => glob.replace(/\/$/, ''));

export async function pathsToLink(
  options: Pick<LinkOptions, 'request' | 'globs' | 'mainCheckout'>,
): Promise<LinkedPaths> {
  const { request, mainCheckout } = options;
  const globs = linkGlobs(options.globs);
  if (globs.length === 0) return { folders: [], files: [] };
  const location = gitIn(request, mainCheckout);
  const untracked = fieldsOf(await git(location, ['ls-files', '--others', '--directory', '-z']));
  const candidates = new Set([...untracked.map((path) => path.replace(/\/$/, '')), ...globs.filter(isWellFormedPath)]);
  const matching = [...candidates].filter(matchingNames(globs));
  const statOf = (path: string) => ifPresent(() => statSync(join(mainCheckout, path)));
  const folders = matching.filter((path) => statOf(path)?.isDirectory());
  const isOutermost = (path: string) => !folders.some((outer) => outer !== path && isInside(outer, path));

  // A file that is merely untracked is someone's unfinished work, which no test may depend on.
  const files = matching.filter((path) => statOf(path)?.isFile() && isOutermost(path));
  const ignored =
    files.length > 0 &&
    (await git(location, ['ls-files', '--others', '--ignored', '--exclude-standard', '-z', '--', ...files]));
  return { folders: folders.filter(isOutermost), files: ignored ? fieldsOf(ignored) : [] };
}
