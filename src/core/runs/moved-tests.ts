import type { PathChange } from '../generated/types.js';
import type { Outcomes } from './comparison.js';
import type { Tally } from './results.js';

/** A doctest's name starts with its module's, which a move changes too. */
const ownNameOf = ({ test }: Tally) => test.name.replace(/.*(\.|::)/s, '');

/**
 * A test inside a source file, such as a doctest, goes where that file goes, and can't be put back. If the change
 * deletes the file, and the new code brings a test of that name, it is the same test. Gives the new id for each old one.
 */
export function movedTests(baseline: Outcomes, oldTests: Outcomes, codeEdits: PathChange[]): Map<string, string> {
  const deleted = new Set(codeEdits.flatMap(({ path, after }) => (after === null ? path : [])));
  const written = new Set(codeEdits.flatMap(({ path, after }) => (after === null ? [] : path)));
  const arrivals = [...oldTests.tallies].filter(
    ([id, { test }]) => written.has(test.file ?? '') && !baseline.tallies.has(id),
  );
  const moves = new Map<string, string>();
  for (const [id, tally] of baseline.tallies) {
    if (!deleted.has(tally.test.file ?? '') || oldTests.tallies.has(id)) continue;
    const index = arrivals.findIndex(([, arrival]) => ownNameOf(arrival) === ownNameOf(tally));
    const [newId] = (index >= 0 && arrivals.splice(index, 1)[0]) || [];
    if (newId !== undefined) moves.set(id, newId);
  }
  return moves;
}
