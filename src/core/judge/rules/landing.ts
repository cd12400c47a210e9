import { type Finding, finding, note, type Remarks } from '../../findings.js';
import { disagreements } from '../../objects/file-state.js';
import { isOpenPlan } from '../../plan/plan.js';
import type { LandingFacts, LaterMerge } from '../facts.js';
import type { Occasion } from '../occasions.js';
import { type Change, updateCommand } from './plan.js';

const REBASE = 'run `git rebase TARGET`, then `gate attest`; a `content` entry for that file takes a new `gate run`.';

const howToUpdate = (change: Change) =>
  isOpenPlan(change.plan)
    ? `run \`${updateCommand(change)}\`.`
    : `run \`${updateCommand(change)}\`. A conflict, or a \`content\` entry for that file, takes a new \`gate run\`.`;

export function conflictFindings(displayName: string, { conflicts }: LandingFacts, hint = REBASE): Finding[] {
  const paths = conflicts.length > 0 ? conflicts : [undefined];
  return paths.map((path) => finding('merge-conflict', `${displayName} conflicts with the target`, { path, hint }));
}

/**
 * The merge with the target is clean, and changes exactly what was signed.
 * A clean merge can still follow a rename, or blend two edits into a file that nobody tested.
 */
export function whatLandsWasSigned(change: Change, landing: LandingFacts): Finding[] {
  const { displayName, changes } = change;
  const hint = howToUpdate(change);
  if (!landing.merged) return conflictFindings(displayName, landing, hint);
  return disagreements(changes, landing.merged.changes).map((path) =>
    finding(
      'receipt-mismatch',
      `merging ${displayName} would not give a file as it was signed: the target has changed it too`,
      { path, hint },
    ),
  );
}

/** The same for a merge that someone has already made, on a person's branch or in a queue. */
export function laterMergesKeepSignedFiles({ displayName, edits }: Change, laterMerges: LaterMerge[]): Finding[] {
  return laterMerges.flatMap(({ id: commit, states }) =>
    edits
      .filter(({ path, after }) => (states.get(path) ?? null) !== after)
      .map(({ path }) =>
        finding('receipt-mismatch', `a merge of ${displayName} does not leave a file as it was signed`, {
          path,
          commit,
          hint: REBASE,
        }),
      ),
  );
}

/** Under `--strict` a branch must contain the target, since nobody has tested their merge. A rerun does test it. */
export function behindTarget({ displayName }: Change, occasion: Occasion): Remarks {
  const { name } = occasion;
  const applies = name === 'merge' || name === 'show' || name === 'list';
  const [strict, wasRerun] = name === 'merge' ? [occasion.strict, occasion.rerun.length > 0] : [false, false];
  if (!applies || occasion.landing === 'landed' || !occasion.landing.behind || (strict && wasRerun))
    return { findings: [], notes: [] };
  const message = `the target has moved on since ${displayName} left it`;
  if (strict) return { findings: [finding('receipt-stale', message)], notes: [] };
  return {
    findings: [],
    notes: [note('behind-target', message, wasRerun ? { hint: 'the merge has been tested here.' } : {})],
  };
}
