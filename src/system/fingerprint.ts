import { createHash } from 'node:crypto';
import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { entriesBelow, ifPresent } from './files.js';

/** A path's bytes, one to a character, so that a name in any encoding can be held and opened again. */
export type RawPath = string;

export const toRaw = (path: string): RawPath => Buffer.from(path).toString('latin1');
export const fromRaw = (path: RawPath) => Buffer.from(path, 'latin1').toString();
const onDisk = (root: string, path: RawPath) => Buffer.from(`${toRaw(root)}/${path}`, 'latin1');

export interface FolderEntry {
  path: RawPath;
  isFolder: boolean;
  /** In a layer, this stands for what was deleted. */
  isWhiteout?: boolean;
}

export const statsOf = (root: string, path: RawPath) => ifPresent(() => lstatSync(onDisk(root, path)));

/** `folder` is '' for the root. A symlink is no folder. */
export function entriesOf(root: string, folder: RawPath): FolderEntry[] {
  const entries = ifPresent(() => readdirSync(onDisk(root, folder), { encoding: 'latin1', withFileTypes: true })) ?? [];
  return entries.map((entry) => ({
    path: folder ? `${folder}/${entry.name}` : entry.name,
    isFolder: entry.isDirectory(),
    isWhiteout: entry.isCharacterDevice(),
  }));
}

const buffer = Buffer.allocUnsafe(1 << 20);

/** From the bytes on disk: times, git's index and its flags can all be made to hide an edit. */
export function fingerprintOf(root: string, path: RawPath): string | undefined {
  const file = onDisk(root, path);
  const stats = ifPresent(() => lstatSync(file));
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return `link ${readlinkSync(file, 'latin1')}`;
  if (!stats.isFile()) return stats.isDirectory() ? 'folder' : 'special';
  const hash = createHash('sha256');
  const descriptor = openSync(file, 'r');
  try {
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      hash.update(buffer.subarray(0, size));
    }
  } finally {
    closeSync(descriptor);
  }
  return `${stats.mode & 0o100 ? 'program' : 'file'} ${hash.digest('base64')}`;
}

/** Changes with any write below the folder. `ignored` gets each path from the folder on. */
export function stampOf(folder: string, ignored?: RegExp): string {
  const hash = createHash('sha256');
  for (const entry of entriesBelow(folder)) {
    const file = `${entry.parentPath}/${entry.name}`;
    const name = file.slice(folder.length);
    const stats = entry.isDirectory() || ignored?.test(name) ? undefined : lstatSync(file, { throwIfNoEntry: false });
    if (stats) hash.update(`${name} ${stats.size} ${stats.ctimeMs}\n`);
  }
  return hash.digest('hex');
}
