import type { FileState } from './file-state.js';

export interface Tree {
  id: string;
  bytes: Buffer;
}

export interface TreeEntry {
  state: FileState;
  start: number;
  end: number;
}

/** A tree object is a run of `<mode> <name>\0<binary id>`. `visit` gets each entry's offsets, until it gives a value. */
function scan<T>(
  { id, bytes }: Tree,
  visit: (start: number, space: number, nul: number, end: number) => T | undefined,
) {
  for (let start = 0; start < bytes.length; ) {
    const space = bytes.indexOf(0x20, start);
    const nul = bytes.indexOf(0, space);
    if (space < 0 || nul < 0) throw new Error(`tree ${id} is damaged`);
    const end = nul + 1 + id.length / 2;
    const found = visit(start, space, nul, end);
    if (found !== undefined) return found;
    start = end;
  }
  return undefined;
}

const stateAt = (bytes: Buffer, start: number, space: number, nul: number, end: number): FileState =>
  `${canonicalMode(Number.parseInt(bytes.toString('latin1', start, space), 8))} ${bytes.toString('hex', nul + 1, end)}`;

export function findEntry(tree: Tree, name: string): TreeEntry | undefined {
  const [wanted, { bytes }] = [Buffer.from(name), tree];
  return scan(tree, (start, space, nul, end) =>
    nul - space - 1 === wanted.length && wanted.compare(bytes, space + 1, nul) === 0
      ? { state: stateAt(bytes, start, space, nul, end), start, end }
      : undefined,
  );
}

/** The entries that `other` does not have just so, by name. */
export function entriesNotIn(tree: Tree, other: Tree): Map<string, FileState> {
  const [text, otherText] = [tree.bytes.toString('latin1'), other.bytes.toString('latin1')];
  const known = new Set<string>();
  scan(other, (start, _space, _nul, end) => void known.add(otherText.slice(start, end)));
  const entries = new Map<string, FileState>();
  scan(tree, (start, space, nul, end) => {
    if (!known.has(text.slice(start, end)))
      entries.set(tree.bytes.toString('utf8', space + 1, nul), stateAt(tree.bytes, start, space, nul, end));
  });
  return entries;
}

/** Old repositories hold modes such as 100664, which git reports as 100644. */
function canonicalMode(mode: number): string {
  const kind = mode & 0o170000;
  if (kind === 0o100000) return mode & 0o100 ? '100755' : '100644';
  return kind === 0o040000 ? '040000' : kind === 0o120000 ? '120000' : '160000';
}
