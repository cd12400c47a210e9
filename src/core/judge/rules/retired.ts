// Which of the target's tests a change retires (P4), and which it only removes.
import { brokenSuitesOf, type Comparison, type Outcomes, unreported } from '../../runs/comparison.js';

export interface RetiredTest {
  id: string;
  /** What it does on the new code, as the target wrote it. */
  how: 'fails' | 'fails to load' | 'is skipped' | 'is gone' | 'is not reached';
  message: string | null;
}

export function retiredTests(comparison: Comparison): RetiredTest[] {
  const { baseline, oldTests, quarantineOf } = comparison;
  if (!oldTests) return [];
  const missing = missingTests(comparison, oldTests).filter(({ id }) => !quarantineOf(id));
  const blamed = [
    ...failingTests(comparison, oldTests),
    ...missing.filter(({ isBystander }) => !isBystander),
    ...suitesThatStayBroken(baseline, oldTests),
  ].filter(({ id }) => !quarantineOf(id));
  // Bystanders are spared only when the cause has been found. A run that was cut short never passes unremarked.
  const retired = blamed.length > 0 ? blamed : missing.length > 0 ? missing : filesThatNeverRan(comparison, oldTests);
  return retired.map(({ id, how, message }) => ({ id, how, message })).sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** One that the baseline never reached counts too: it is the target's test, and it fails. */
function failingTests(comparison: Comparison, oldTests: Outcomes): RetiredTest[] {
  const { baseline } = comparison;
  const suitesWithMissing = new Set(unreported(comparison).map(([, { test }]) => test.suite));
  return [...oldTests.tallies].flatMap(([id, { failed, test }]): RetiredTest | [] => {
    const before = baseline.tallies.get(id);
    if (failed === 0 || (before && before.passed + before.failed === 0)) return [];
    if (test.name !== '') return { id, how: 'fails', message: test.message };
    // A file that fails to load is told by the names of its tests, where they are known.
    return suitesWithMissing.has(test.suite)
      ? []
      : { id, how: before?.passed ? 'fails' : 'fails to load', message: test.message };
  });
}

/** A bystander was cut off by another file's fault, is not edited, and passes in the change's own run. */
function missingTests(comparison: Comparison, oldTests: Outcomes): (RetiredTest & { isBystander: boolean })[] {
  const broken = brokenSuitesOf(oldTests);
  return unreported(comparison).map(([id, { passed, failed, test }]) => {
    const cause = broken.get(test.suite);
    const isSkipped = Boolean(oldTests.tallies.get(id)?.skipped);
    const how = cause
      ? 'fails to load'
      : isSkipped
        ? 'is skipped'
        : oldTests.gaps.length > 0
          ? 'is not reached'
          : 'is gone';
    const isCutOff = cause ? test.file !== null && test.file !== cause.file : how === 'is not reached';
    const passesNow = (comparison.test.tallies.get(id)?.passed ?? 0) >= passed + failed;
    const message = cause?.message ?? (how === 'is not reached' ? (oldTests.gaps[0] ?? null) : null);
    return { id, how, message, isBystander: isCutOff && passesNow && !comparison.isEdited(test) };
  });
}

/** A file that the target can't load yet, as when a test comes before its code, must have a test that runs now. */
function suitesThatStayBroken(baseline: Outcomes, oldTests: Outcomes): RetiredTest[] {
  const running = new Set(
    [...oldTests.tallies.values()].flatMap(({ passed, failed, test }) => (passed + failed > 0 ? test.suite : [])),
  );
  // A report may name the file where it fails to load, and its classes where it does not.
  const runs = (suite: string) =>
    running.has(suite) ||
    [...running].some((other) => /^[./$]/.test(other.slice(suite.length)) && other.startsWith(suite));
  return [...brokenSuitesOf(baseline).keys()]
    .filter((suite) => !runs(suite))
    .map((id) => ({ id, how: 'is gone', message: null }));
}

/** If the target's tests run to their end on neither code, nothing shows that an edited test file still holds. */
function filesThatNeverRan({ baseline, testEdits }: Comparison, oldTests: Outcomes): RetiredTest[] {
  const [gap] = oldTests.gaps;
  if (gap === undefined || baseline.gaps.length === 0) return [];
  return testEdits
    .filter(({ before }) => before !== null)
    .map(({ path }) => ({ id: path, how: 'is not reached', message: gap }));
}

/** Tests that still hold, but that the change's own run no longer has, as after a rename. */
export function removedTests(comparison: Comparison, retired: string[]): string[] {
  const { oldTests, test } = comparison;
  const isRetired = new Set(retired);
  return [...(oldTests?.tallies ?? [])]
    .filter(([id, { passed }]) => {
      const now = test.tallies.get(id);
      return (now ? now.passed + now.failed : 0) < passed && !isRetired.has(id);
    })
    .map(([id]) => id)
    .sort();
}
