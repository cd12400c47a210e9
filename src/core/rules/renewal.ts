import { byPath } from '../file-state.js';
import { type Finding, finding } from '../findings.js';
import type { Change } from './change.js';

/** A `content` entry is a whole file, so signing it on a newer version would silently undo someone else's edit. */
export function overwrittenSinceSigning({ plan, receipt, base }: Change): Finding[] {
  const signed = byPath(receipt?.value?.statement.value?.predicate.changes ?? []);
  return plan.files
    .filter(
      ({ path, content }) =>
        content !== undefined && signed.has(path) && signed.get(path)?.before !== (base.states.get(path) ?? null),
    )
    .map(({ path }) =>
      finding('receipt-mismatch', 'the plan would overwrite a file that someone else has changed since', {
        path,
        hint: 'make a new plan from the file as it is now, with `gate run`.',
      }),
    );
}
