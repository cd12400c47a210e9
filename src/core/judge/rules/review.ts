import { planPathOf } from '../../evidence/files.js';
import { type Note, note } from '../../findings.js';
import type { TestsClaim } from '../../generated/types.js';
import { verbOf } from '../../objects/file-state.js';
import { coveredPaths } from '../../policy/globs.js';
import { amendments } from './amendments.js';
import type { Change } from './plan.js';

/** What the rules allow, but a reviewer should look at. */
export function notesForReviewer(change: Change, tests: TestsClaim | null): Note[] {
  const isTest = coveredPaths(change.contract.testPaths);
  const changedTests = change.edits.filter(({ path, before }) => before !== null && isTest(path));
  const amending = change.contract.amendable ? amendments(change) : [];
  return [
    ...(tests?.removed ?? []).map((test) =>
      note('test-removed', 'a test still holds, but the change no longer runs it', { test }),
    ),
    ...(tests?.quarantined ?? []).map((test) =>
      note('test-quarantined', 'a test failed that "quarantine" lists', { test }),
    ),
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
