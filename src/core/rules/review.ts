import { planPathOf } from '../evidence.js';
import { verbOf } from '../file-state.js';
import { type Note, note } from '../findings.js';
import { coveredPaths } from '../globs.js';
import type { Change } from './change.js';
import { amendments } from './work.js';

/** What the rules allow, but a reviewer should look at. */
export function notesForReviewer(change: Change): Note[] {
  const isTest = coveredPaths(change.contract.testPaths);
  const changedTests = change.edits.filter(({ path, before }) => before !== null && isTest(path));
  const amending = change.contract.amendable ? amendments(change) : [];
  return [
    ...changedTests.map((edit) =>
      note('existing-test-changed', `${change.subject} changes a test that the target already has`, {
        path: edit.path,
        state: verbOf(edit),
      }),
    ),
    ...amending.map(({ id: commit }) =>
      note('plan-amended', `${change.subject} amends its plan`, {
        path: planPathOf(change.id),
        commit,
        state: 'changed',
      }),
    ),
  ];
}
