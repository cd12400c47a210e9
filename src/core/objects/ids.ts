import { crypto } from '../crypto.js';
import { EVIDENCE_FOLDER } from '../evidence/files.js';
import type { FileState } from './file-state.js';
import { findEntry, type Tree } from './tree.js';

export const sha256 = (bytes: Uint8Array | string) => crypto().createHash('sha256').update(bytes).digest('hex');

/** The id that git gives an object. `sibling` is any id of the same repository: it tells the algorithm. */
export function objectId(type: 'blob' | 'tree', bytes: Uint8Array, sibling: string): string {
  const hash = crypto().createHash(sibling.length === 64 ? 'sha256' : 'sha1');
  return hash.update(`${type} ${bytes.length}\0`).update(bytes).digest('hex');
}

export function stateOfContent(mode: string, bytes: Uint8Array, sibling: string): FileState {
  return `${mode} ${objectId('blob', bytes, sibling)}`;
}

/** The tested tree: a root tree without the evidence, since a receipt can't hold its own hash. */
export function withoutEvidence(root: Tree): Tree {
  const entry = findEntry(root, EVIDENCE_FOLDER);
  if (!entry) return root;
  const bytes = Buffer.concat([root.bytes.subarray(0, entry.start), root.bytes.subarray(entry.end)]);
  return { id: objectId('tree', bytes, root.id), bytes };
}
