import type { PathChange } from '../generated/types.js';

/** `<mode> <object id>`, as a receipt spells it. */
export type FileState = string;

export type FileKind = 'file' | 'folder' | 'symlink' | 'submodule';

const DIFFERENCES = {
  added: 'added',
  changed: 'changed',
  deleted: 'deleted',
  untracked: 'untracked',
  staged: 'staged',
  conflicted: 'in conflict',
  'changed-unstaged': 'changed, not staged',
  'deleted-unstaged': 'deleted, not staged',
};

/** A file of a checkout that is not as a tree has it. */
export interface WorkingFile {
  path: string;
  difference: keyof typeof DIFFERENCES;
}

/** As a finding tells it. */
export const inWords = ({ path, difference }: WorkingFile) => ({ path, state: DIFFERENCES[difference] });

export const PLAIN_FILE_MODE = '100644';

/** From a mode and an id as git prints them, where zeros mean no file. */
export const stateOf = (mode = '', id = ''): FileState | null => (Number(mode) === 0 ? null : `${mode} ${id}`);

export const modeOf = (state: FileState) => state.slice(0, 6);
export const idOf = (state: FileState) => state.slice(7);

export function kindOf(state: FileState): FileKind {
  if (state.startsWith('100')) return 'file';
  return state.startsWith('040') ? 'folder' : state.startsWith('120') ? 'symlink' : 'submodule';
}

export const isSubmodule = (state: FileState | null): state is FileState =>
  state !== null && kindOf(state) === 'submodule';

export function verbOf({ before, after }: PathChange): string {
  return before === null ? 'added' : after === null ? 'deleted' : 'changed';
}

export const byPath = (changes: PathChange[]) => new Map(changes.map((change) => [change.path, change]));

/** The paths on which two lists of changes disagree. A path listed twice always does. */
export function disagreements(left: PathChange[], right: PathChange[]): string[] {
  const unmatched = byPath(left);
  const differing = left.filter((change) => unmatched.get(change.path) !== change).map(({ path }) => path);
  for (const { path, before, after } of right) {
    const twin = unmatched.get(path);
    if (twin?.before !== before || twin.after !== after) differing.push(path);
    unmatched.delete(path);
  }
  return [...new Set([...differing, ...unmatched.keys()])];
}

/** One list of changes followed by another, as a single list. */
export function composeChanges(first: PathChange[], second: PathChange[]): PathChange[] {
  const total = byPath(first);
  for (const change of second) {
    total.set(change.path, { ...change, before: (total.get(change.path) ?? change).before });
  }
  return [...total.values()].filter(({ before, after }) => before !== after);
}
