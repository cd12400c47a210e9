import { type Finding, finding, type Note, note } from '../../findings.js';
import { disagreements } from '../../git/file-state.js';
import type { Facts, LandingFacts } from '../facts.js';
import type { Change } from './plan.js';

const REBASE = 'rebase onto the target and run `gate attest`; a `content` entry for that file takes a new `gate run`.';

export function conflictFindings(displayName: string, { conflicts }: LandingFacts): Finding[] {
  const paths = conflicts.length > 0 ? conflicts : [undefined];
  return paths.map((path) =>
    finding('merge-conflict', `${displayName} conflicts with the target`, { path, hint: REBASE }),
  );
}

/** V12. A clean merge can still follow a rename or blend two edits into a file that nobody tested. */
export function whatLandsWasSigned({ displayName, changes }: Change, { landing }: Facts): Finding[] {
  if (!landing) return [];
  if (!landing.changes) return conflictFindings(displayName, landing);
  return disagreements(changes, landing.changes).map((path) =>
    finding(
      'receipt-mismatch',
      `merging ${displayName} would not give a file as it was signed: the target has changed it too`,
      { path, hint: REBASE },
    ),
  );
}

/** V12 for a merge that someone has already made, on a person's branch or in a queue. */
export function laterMergesKeepSignedFiles({ displayName, edits }: Change, { laterMerges = [] }: Facts): Finding[] {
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

export function behindTarget({ displayName, landing, strict }: Facts): { findings: Finding[]; notes: Note[] } {
  if (!landing?.behind) return { findings: [], notes: [] };
  const message = `the target has moved on since ${displayName} left it`;
  return strict
    ? { findings: [finding('receipt-stale', message)], notes: [] }
    : { findings: [], notes: [note('behind-target', message)] };
}
