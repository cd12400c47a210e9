import { lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { WorkingFile } from '../../core/objects/file-state.js';
import { entriesBelow, ifPresent } from '../../system/files.js';
import type { RequestScope } from '../../system/request.js';

const ENTRIES_PER_TURN = 5000;

/** The path itself and everything below it, from the root. */
export function* pathsFrom(root: string, top: string): Generator<string> {
  const start = join(root, top);
  yield top.replace(/\/$/, '');
  for (const { parentPath, name } of entriesBelow(start))
    yield `${parentPath.replace(/\/$/, '')}/${name}`.slice(join(root, '/').length);
}

/** Keeps what `pick` makes of each path. It pauses now and then, so that the lock is renewed and Ctrl-C is heard. */
export async function survey<T>(
  request: RequestScope,
  root: string,
  paths: Iterable<string>,
  pick: (stats: Stats) => T | undefined,
): Promise<Map<string, T>> {
  const found = new Map<string, T>();
  let count = 0;
  for (const path of paths) {
    if (++count % ENTRIES_PER_TURN === 0) await request.stopIfCancelled();
    const stats = ifPresent(() => lstatSync(`${root}/${path}`));
    const picked = stats && pick(stats);
    if (picked !== undefined) found.set(path, picked);
  }
  return found;
}

/** Any write changes this, since no program can set a file's ctime back. */
export const signatureOf = (stats: Stats) =>
  stats.isDirectory() ? undefined : `${stats.ino} ${stats.size} ${stats.mode} ${stats.ctimeMs}`;

export function filesThatDiffer(before: Map<string, string>, after: Map<string, string>): WorkingFile[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, difference: !before.has(path) ? 'added' : after.has(path) ? 'changed' : 'deleted' }));
}
