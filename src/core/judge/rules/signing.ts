import { type Finding, finding } from '../../findings.js';
import { byPath } from '../../git/file-state.js';
import type { Change } from './plan.js';

/** A `content` entry is a whole file, so signing it on a newer version would silently undo someone else's edit. */
export function overwrittenSinceSigning({ plan, receipt, writes }: Change): Finding[] {
  const claim = receipt?.value?.statement.value?.predicate;
  if (!claim) return [];
  const signed = byPath(claim.changes);
  const givenWhole = new Set(plan.files.flatMap(({ path, content }) => (content === undefined ? [] : path)));
  const hint = 'make a new plan from the file as it is now, with `gate run`.';
  // A file that the receipt lacks was already as the plan has it.
  return writes
    .filter(
      ({ path, before, after }) => givenWhole.has(path) && before !== (signed.get(path) ?? { before: after }).before,
    )
    .map(({ path }) =>
      finding('receipt-mismatch', 'the plan would overwrite a file that someone else has changed since', {
        path,
        hint,
      }),
    );
}
