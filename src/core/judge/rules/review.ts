import { planPathOf } from '../../evidence/files.js';
import { type Note, note } from '../../findings.js';
import type { ProbedHunk, StrengthClaim, TestsClaim } from '../../generated/types.js';
import { verbOf } from '../../objects/file-state.js';
import { looseEntries } from '../../plan/plan.js';
import { isAddition, splitEdits, type TestSettings } from '../../runs/job.js';
import { amendments } from './amendments.js';
import type { Change } from './plan.js';
import { diffLinesOf, strengthNote } from './strength.js';

type Tested = Pick<Change, 'displayName' | 'edits'> & { contract: TestSettings };

/** What the runs and the reading have shown. */
export interface Shown {
  probe: ProbedHunk[] | undefined;
  tests: TestsClaim | null;
  strength: StrengthClaim | undefined;
}

/** What the rules allow, but a reviewer should look at. */
export function notesOnTests(change: Tested, { probe, tests, strength }: Shown): Note[] {
  const changedTests = splitEdits(change.contract, change.edits, tests?.collected).tests.filter(
    (edit) => !isAddition(edit) && (strength?.unread.includes(edit.path) ?? true),
  );
  const untested = probe?.filter(({ needed, mutant }) => !needed && !mutant?.narrowed) ?? [];
  return [
    ...(strength?.remarks.map(strengthNote) ?? []),
    ...untested.map(({ path, line, endLine, mutant }) =>
      mutant
        ? note('edit-untested', 'a mutant of this line passes every test', {
            path,
            line,
            excerpt: diffLinesOf(mutant).join('\n'),
            hint: 'add a test that would fail for this mutant.',
          })
        : note('edit-untested', 'no test needs this edit', { path, line, endLine }),
    ),
    ...(tests?.removed ?? []).map((test) =>
      note('test-removed', 'a test still holds, but the change no longer runs it', { test }),
    ),
    ...(tests?.quarantined ?? []).map((test) =>
      note('test-quarantined', 'a test failed that "quarantine" lists', { test }),
    ),
    ...(tests?.alreadyFailing ?? []).map((test) =>
      note('test-already-failing', 'a test fails on the target too', { test }),
    ),
    ...(tests?.flaky ?? []).map((test) =>
      note('test-flaky', 'a test failed in one attempt and passed in another', { test }),
    ),
    ...changedTests.map((edit) =>
      note('existing-test-changed', `${change.displayName} changes a test that the target already has`, {
        path: edit.path,
        state: verbOf(edit),
      }),
    ),
  ];
}

export function notesForReviewer(change: Change, shown: Shown): Note[] {
  const amending = change.contract.amendable ? amendments(change) : [];
  return [
    ...notesOnTests(change, shown),
    ...amending.map(({ id: commit }) =>
      note('plan-amended', `${change.displayName} amends its plan`, {
        path: planPathOf(change.id),
        commit: commit ?? undefined,
        state: 'changed',
      }),
    ),
  ];
}

/** The files that the plan's first version did not name. */
export function filesAddedLater({ commits, plan }: Change): string[] {
  const first = new Set(
    looseEntries(commits.find((commit) => commit.plan)?.plan?.document.value).map(({ path }) => path),
  );
  return plan.files.map(({ path }) => path).filter((path) => !first.has(path));
}
