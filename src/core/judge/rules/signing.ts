import { type Finding, finding, type Remarks } from '../../findings.js';
import { byPath } from '../../objects/file-state.js';
import type { Write } from '../../plan/plan.js';
import type { PlanOrigin } from '../facts.js';
import type { Change } from './plan.js';

/** A `content` entry is a whole file, so signing it on a newer version would silently undo someone else's edit. */
export function overwritesNobody({ plan, writes }: Change, { signedChanges, changedAfterPlan }: PlanOrigin): Finding[] {
  const givenWhole = new Set(plan.files.flatMap(({ path, content }) => (content === undefined ? [] : path)));
  const receipts = signedChanges.map(byPath);
  // A file that a receipt lacks was already as the plan has it. Times count only where no receipt is left to go by.
  const hasChanged = ({ path, before, after }: Write) =>
    receipts.length > 0
      ? receipts.some((signed) => before !== (signed.get(path) ?? { before: after }).before)
      : before !== after && changedAfterPlan.includes(path);
  const hint = 'make a new plan from the file as it is now, with `gate run`.';
  return writes
    .filter((write) => givenWhole.has(write.path) && hasChanged(write))
    .map(({ path }) =>
      finding('receipt-mismatch', 'the plan would overwrite a file that someone else has changed since', {
        path,
        hint,
      }),
    );
}

/** Once it has landed, `audit` judges a change under the policy at its base. Nothing is signed that it would refuse. */
export function auditWouldAgree({ displayName }: Change, atBase: Remarks | null): Finding[] {
  const [objection] = atBase?.findings ?? [];
  if (!objection) return [];
  const message = `${displayName} needs a newer policy than the one at its base, by which \`gate audit\` would judge it`;
  return [finding('policy-moved', message, { detail: objection.message })];
}
