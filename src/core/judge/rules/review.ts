import { planPathOf } from '../../evidence/files.js';
import { type Note, note } from '../../findings.js';
import { verbOf } from '../../objects/file-state.js';
import { coveredPaths } from '../../policy/globs.js';
import { amendments } from './amendments.js';
import type { Change } from './plan.js';

/** What the rules allow, but a reviewer should look at. */
export function notesForReviewer(change: Change): Note[] {
  const isTest = coveredPaths(change.contract.testPaths);
  const changedTests = change.edits.filter(({ path, before }) => before !== null && isTest(path));
  const amending = change.contract.amendable ? amendments(change) : [];
  return [
    ...changedTests.map((edit) =>
      note('existing-test-changed', `${change.displayName} changes a test that the target already has`, {
        path: edit.path,
        state: verbOf(edit),
      }),
    ),
    ...amending.map(({ id: commit }) =>
      note('plan-amended', `${change.displayName} amends its plan`, {
        path: planPathOf(change.id),
        commit: commit ?? undefined,
        state: 'changed',
      }),
    ),
  ];
}
