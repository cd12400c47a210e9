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

/** A tree object is a run of `<mode> <name>\0<binary id>`. */
export function findEntry({ id, bytes }: Tree, name: string): TreeEntry | undefined {
  const wanted = Buffer.from(name);
  for (let start = 0; start < bytes.length; ) {
    const space = bytes.indexOf(0x20, start);
    const nul = bytes.indexOf(0, space);
    if (space < 0 || nul < 0) throw new Error(`tree ${id} is damaged`);
    const end = nul + 1 + id.length / 2;
    if (nul - space - 1 === wanted.length && wanted.compare(bytes, space + 1, nul) === 0) {
      const mode = canonicalMode(Number.parseInt(bytes.toString('latin1', start, space), 8));
      return { state: `${mode} ${bytes.toString('hex', nul + 1, end)}`, start, end };
    }
    start = end;
  }
  return undefined;
}

/** Old repositories hold modes such as 100664, which git reports as 100644. */
function canonicalMode(mode: number): string {
  const kind = mode & 0o170000;
  if (kind === 0o100000) return mode & 0o100 ? '100755' : '100644';
  return kind === 0o040000 ? '040000' : kind === 0o120000 ? '120000' : '160000';
}
