import { basename } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import type { WorkingFile } from '../../core/objects/file-state.js';
import { ancestorsOf } from '../../core/plan/paths.js';
import type { RawPath } from '../../system/fingerprint.js';
import { entriesOf, type FolderEntry, fingerprintOf, fromRaw, statsOf, toRaw } from '../../system/fingerprint.js';
import { type Tolerance, withStrays } from './snapshot.js';

/** A tree that lies in layers on the host. */
export interface LayeredTree {
  /** The layer that has this file of the tree. */
  layerOf(path: RawPath): string | undefined;
  /** What the tree has in a folder. Nothing, if it has no such folder. */
  entriesOf(folder: RawPath): FolderEntry[];
}

/** The paths that a command would now find in these folders. */
export type ListFolders = (folders: RawPath[]) => Promise<Set<RawPath>>;

/** How a command has changed a tree, told from the one layer that it could write. The rest is never read. */
export async function differencesIn(
  written: string,
  tree: LayeredTree,
  list: ListFolders,
  tolerance: Tolerance,
): Promise<WorkingFile[]> {
  const differences: WorkingFile[] = [];
  const added: FolderEntry[] = [];
  /** By folder: what the layer does not mention. A folder that was removed and made again hides it all the same. */
  const unmentioned = new Map<RawPath, FolderEntry[]>();
  const reportDeleted = ({ path, isFolder }: FolderEntry): void => {
    if (isFolder) tree.entriesOf(path).forEach(reportDeleted);
    else differences.push({ path: fromRaw(path), difference: 'deleted' });
  };

  const folders = [''];
  for (const folder of folders) {
    const expected = new Map(tree.entriesOf(folder).map((entry) => [entry.path, entry]));
    for (const entry of entriesOf(written, folder)) {
      const { path } = entry;
      const tracked = expected.get(path);
      expected.delete(path);
      if (basename(path) === '.git' && entry.isFolder && (tracked || folder === '')) continue;
      if (entry.isWhiteout || (tracked?.isFolder && !entry.isFolder)) tracked && reportDeleted(tracked);
      else if (tracked?.isFolder) folders.push(path);
      else if (tracked && fingerprintOf(written, path) !== fingerprintOf(tree.layerOf(path) ?? '', path))
        differences.push({ path: fromRaw(path), difference: 'changed' });
      if (!entry.isWhiteout && (!tracked || (tracked.isFolder && !entry.isFolder))) added.push(entry);
    }
    if (folder !== '' && expected.size > 0) unmentioned.set(folder, [...expected.values()]);
  }

  const present = unmentioned.size > 0 ? await list([...unmentioned.keys()]) : new Set();
  for (const entry of [...unmentioned.values()].flat()) if (!present.has(entry.path)) reportDeleted(entry);
  return withStrays(differences, written, added, tolerance);
}

/** `base` has the base's files, and `edits` those that these changes write. */
export function layeredTree(base: string, edits: string, changes: PathChange[]): LayeredTree {
  const changed = new Set(changes.map(({ path }) => toRaw(path)));
  const emptied = new Set(changes.flatMap(({ path, after }) => (after === null ? ancestorsOf(toRaw(path)) : [])));
  const entriesIn = (folder: RawPath): FolderEntry[] => {
    const own = entriesOf(edits, folder).filter(({ isWhiteout }) => !isWhiteout);
    const ownPaths = new Set(own.map(({ path }) => path));
    const kept = entriesOf(base, folder).filter(({ path }) => !ownPaths.has(path) && !changed.has(path));
    return [...own, ...kept].filter(
      ({ path, isFolder }) => !isFolder || !emptied.has(path) || entriesIn(path).length > 0,
    );
  };
  return {
    entriesOf: entriesIn,
    layerOf(path) {
      const layer = changed.has(path) ? edits : base;
      const stats = statsOf(layer, path);
      return stats?.isFile() || stats?.isSymbolicLink() ? layer : undefined;
    },
  };
}
