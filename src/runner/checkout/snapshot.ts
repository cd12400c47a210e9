import { basename } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import { isSubmodule, type WorkingFile } from '../../core/objects/file-state.js';
import { ancestorsOf } from '../../core/plan/paths.js';
import type { Matcher } from '../../core/policy/globs.js';
import { entriesOf, type FolderEntry, fingerprintOf, fromRaw, type RawPath, toRaw } from '../../system/fingerprint.js';
import type { IgnoreRules } from './ignore-rules.js';

/** The fingerprint of every file that a checkout is meant to have. */
export type Snapshot = Map<RawPath, string>;

export interface Tolerance {
  /** Linked folders and `scratch`. */
  isExempt: Matcher;
  ignored: IgnoreRules;
}

const MAX_DIFFERENCES = 1000;

export function takeSnapshot(root: string, below: RawPath = ''): Snapshot {
  const snapshot: Snapshot = new Map();
  const visit = (folder: RawPath) => {
    for (const { path, isFolder } of entriesOf(root, folder)) {
      // The checkout's own .git, and a submodule's, need only be there.
      if (isFolder && basename(path) !== '.git') visit(path);
      else snapshot.set(path, fingerprintOf(root, path) ?? '');
    }
  };
  visit(below);
  return snapshot;
}

/** The snapshot, with the paths that these edits have written as they are on disk now. */
export function withEdits(snapshot: Snapshot, root: string, edits: PathChange[]): Snapshot {
  const updated = new Map(snapshot);
  for (const { path, before } of edits) {
    const raw = toRaw(path);
    updated.delete(raw);
    if (isSubmodule(before))
      for (const inner of snapshot.keys()) if (inner.startsWith(`${raw}/`)) updated.delete(inner);
  }
  for (const { path, after } of edits) {
    const raw = toRaw(path);
    if (isSubmodule(after)) for (const entry of takeSnapshot(root, raw)) updated.set(...entry);
    else if (after !== null) updated.set(raw, fingerprintOf(root, raw) ?? '');
  }
  return updated;
}

export async function differencesFrom(snapshot: Snapshot, root: string, tolerance: Tolerance): Promise<WorkingFile[]> {
  const differences: WorkingFile[] = [];
  const knownFolders = new Set(['']);
  for (const [path, expected] of snapshot) {
    const actual = fingerprintOf(root, path);
    if (actual !== expected)
      differences.push({ path: fromRaw(path), difference: actual === undefined ? 'deleted' : 'changed' });
    for (const folder of ancestorsOf(path)) knownFolders.add(folder);
  }

  const isNew = ({ path, isFolder }: FolderEntry) => !snapshot.has(path) && !(isFolder && knownFolders.has(path));
  const added = [...knownFolders].flatMap((folder) => entriesOf(root, folder)).filter(isNew);
  return withStrays(differences, root, added, tolerance);
}

/** Adds the new files that may not stay. It goes one level at a time, so that a large ignored folder is never entered. */
export async function withStrays(
  known: WorkingFile[],
  root: string,
  added: FolderEntry[],
  { isExempt, ignored }: Tolerance,
): Promise<WorkingFile[]> {
  const differences = [...known];
  let level = added;
  while (level.length > 0 && differences.length < MAX_DIFFERENCES) {
    const entries = level
      .map((entry) => ({ ...entry, raw: entry.path, path: fromRaw(entry.path) }))
      .filter(({ path }) => !isExempt(path));
    const ignoredPaths = await ignored(entries);
    const strays = entries.filter(({ path }) => !ignoredPaths.has(path));
    for (const { path, isFolder } of strays) if (!isFolder) differences.push({ path, difference: 'added' });
    level = strays.flatMap(({ raw, isFolder }) => (isFolder ? entriesOf(root, raw) : []));
  }
  return differences.slice(0, MAX_DIFFERENCES);
}
