import type { PathChange } from '../../generated/types.js';
import type { Tally } from '../results.js';
import { type Seen, talliesWhere } from './seen.js';

/** A doctest's name starts with its module's, which a move changes too. */
const ownNameOf = ({ test }: Tally) => test.name.replace(/.*(\.|::)/s, '');

/**
 * A test inside a source file, such as a doctest, goes where that file goes, and can't be put back. If the change
 * deletes the file, and the new code brings a test of that name, it is the same test. Gives the new id for each old one.
 */
export function movedTests(before: Seen, after: Seen, edits: PathChange[]): Map<string, string> {
  const deleted = new Set(edits.flatMap((edit) => (edit.after === null ? edit.path : [])));
  const written = new Set(edits.flatMap((edit) => (edit.after === null ? [] : edit.path)));
  const arrivals = talliesWhere(
    after,
    ({ test }, id) => test.isInline && written.has(test.file ?? '') && !before.tallies.has(id),
  );
  const moves = new Map<string, string>();
  for (const [id, tally] of before.tallies) {
    if (!tally.test.isInline || !deleted.has(tally.test.file ?? '') || after.tallies.has(id)) continue;
    const index = arrivals.findIndex(([, arrival]) => ownNameOf(arrival) === ownNameOf(tally));
    const [newId] = (index >= 0 && arrivals.splice(index, 1)[0]) || [];
    if (newId !== undefined) moves.set(id, newId);
  }
  return moves;
}
