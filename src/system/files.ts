import {
  type Dirent,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import { refusal } from '../core/findings.js';
import { dig } from '../core/input/document.js';
import { ancestorsOf } from '../core/plan/paths.js';

export const errorCodeOf = (error: unknown) => dig(error, 'code');

/** Undefined when the file is not there. Every other error travels on. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCodeOf(error) === 'ENOENT' || errorCodeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Undefined also where this user may not look, as in another user's folder that `su` has left on PATH. */
export function ifReadable<T>(read: () => T): T | undefined {
  try {
    return ifPresent(read);
  } catch (error) {
    if (errorCodeOf(error) === 'EACCES') return undefined;
    throw error;
  }
}

export const textIfPresent = (file: string) => ifPresent(() => readFileSync(file, 'utf8'));

/** True for the folder itself too. */
export function isInside(folder: string, path: string): boolean {
  // Mounts are compared by the thousand, and most are plainly apart.
  if (folder[0] === '/' && path[0] === '/' && !/\/\.{0,2}(\/|$)/.test(`${folder}${path}`))
    return `${path}/`.startsWith(`${folder}/`);
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

/** Resolves the symlinks in as much of the path as exists. */
export function realLocation(path: string): string {
  return ifPresent(() => realpathSync.native(path)) ?? join(realLocation(dirname(path)), basename(path));
}

export function findOnPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, program)).find(existsSync);
}

/** Never through a symlink, which `readdir`'s own recursion follows in some versions of Node. */
export function* entriesBelow(folder: string): Generator<Dirent> {
  const folders = [folder];
  for (const current of folders) {
    for (const entry of ifPresent(() => readdirSync(current, { withFileTypes: true })) ?? []) {
      if (entry.isDirectory()) folders.push(`${current}/${entry.name}`);
      yield entry;
    }
  }
}

/** Not through a link that leads out of `root`. */
export function hasOwnFolder(root: string, path: string): boolean {
  const folder = join(root, path);
  return (
    Boolean(ifPresent(() => statSync(folder))?.isDirectory()) && isInside(realLocation(root), realLocation(folder))
  );
}

/** As git does: to Python, an empty folder is still a package. */
export function removeWithEmptyParents(root: string, path: string): void {
  ifPresent(() => rmSync(join(root, path), { recursive: true }));
  for (const parent of ancestorsOf(path).reverse()) {
    const left = ifPresent(() => readdirSync(join(root, parent)));
    if (left?.length) return;
    if (left) rmdirSync(join(root, parent));
  }
}

/** Node reports a read-only file system as ENOENT when it makes several folders at once. */
export function makeFolders(folder: string, mode?: number): void {
  if (existsSync(folder)) return;
  makeFolders(dirname(folder), mode);
  try {
    mkdirSync(folder, { mode });
  } catch (cause) {
    if (errorCodeOf(cause) === 'EEXIST') return;
    const why = { EROFS: 'it is on a read-only file system', EACCES: 'you may not write there' }[
      String(errorCodeOf(cause))
    ];
    throw why ? refusal('io-failed', `nothing can be made in ${dirname(folder)}: ${why}`, { cause }) : cause;
  }
}
