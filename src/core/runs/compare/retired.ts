// Which of the target's tests a change retires: those that were not seen to pass on the new code, as the target wrote them.

import type { PathChange } from '../../generated/types.js';
import { isAddition, type Split } from '../job.js';
import { sizeOf, type Tally, type TestOutcome, testIdOf, WHOLE_COMMAND } from '../results.js';
import { keyOf, type ObservedRun, type Steps, testRun, whyUnfinished } from '../run.js';
import { flakyIn, withRetries } from './retries.js';
import {
  failureAround,
  filledIn,
  hasFailure,
  isComplete,
  isInFiles,
  pathsOf,
  type Seen,
  suitesAround,
  suitesIn,
  talliesUnlike,
  talliesWhere,
} from './seen.js';
import type { Trees } from './trees.js';

/** After a crash, the tests that it cut off get this many more runs to show that they hold. */
const MAX_FOLLOW_UPS = 3;

export interface RetiredTest {
  id: string;
  test: TestOutcome;
  /** What became of it on the new code. */
  how: 'failed' | 'unloadable' | 'skipped' | 'gone' | 'not-reached';
  message: string | null;
}

/** The new code, seen through the target's tests. */
export interface OldTests extends Seen {
  /** The test files that the change adds were there too. */
  hasAddedFiles: boolean;
  flaky: Set<string>;
}

export function* runOldTests(trees: Trees, split: Split): Steps<OldTests> {
  const { job, see } = trees;
  let edits = split.code;
  let run = edits.length === 0 ? trees.baselineRun : yield* attempts(trees, edits);
  let seen = see(run);
  const added = split.tests.filter((edit) => isAddition(edit) && !pathsOf(edits).includes(edit.path));
  const hasAddedFiles = added.length > 0 && mayNeed(trees, pathsOf(added), seen);
  if (hasAddedFiles) {
    edits = [...edits, ...added];
    run = yield* attempts(trees, edits);
    seen = see(run);
  }
  for (let count = 0, last = seen; count < MAX_FOLLOW_UPS && run.canNarrow; count++) {
    const cutOff = isComplete(last) || !hasFailure(last) ? [] : unproven(trees.baseline, seen);
    const selection = cutOff.flatMap(([id, { test }]) => (seen.tallies.has(id) ? [] : test));
    if (selection.length === 0) break;
    last = see(yield testRun(job, 'old-tests', edits, { selection }));
    seen = filledIn(seen, last);
  }
  return { ...seen, hasAddedFiles, flaky: flakyIn(run.tests) };
}

/** These are all the target's tests, so each gets its retries. With no test file edited, this is the change's own run. */
function* attempts({ job, testRun: own, known, quarantineOf }: Trees, edits: PathChange[]): Steps<ObservedRun> {
  const request = testRun(job, 'old-tests', edits);
  const first = yield request;
  if (keyOf(request) === keyOf(testRun(job, 'test', job.edits))) return own;
  const isExcused = (test: TestOutcome) => known.has(testIdOf(test)) || quarantineOf(test) !== undefined;
  return yield* withRetries(job, request, first, { isExcused, isFinal: () => false });
}

/**
 * Whether the new code may be unable to build or start without the test files that the change adds. An old test that
 * fails to load gets them only if the code names one: otherwise a new set-up file could stand in for what is gone.
 */
function mayNeed({ references }: Trees, added: string[], seen: Seen): boolean {
  const failures = talliesWhere(seen, ({ failed }) => failed > 0).map(([, tally]) => tally);
  if (failures.some(({ test }) => test.name !== '')) return false;
  const isNamed = added.some((path) => references.has(path));
  if (isNamed) return failures.length > 0 || !isComplete(seen) || seen.buildErrors.length > 0;
  if (seen.buildErrors.length > 0) return false;
  return failures.length === 0 ? !isComplete(seen) : failures.every(({ test }) => test.suite === '');
}

export function retiredTests(trees: Trees, split: Split, oldTests: OldTests): RetiredTest[] {
  const isKnown = ({ id, test }: RetiredTest) => {
    const [before, now] = [trees.baseline.tallies.get(id), oldTests.tallies.get(id)];
    const isNoWorse = (now?.failed ?? 0) <= (before?.failed ?? 0) && (now?.passed ?? 0) >= (before?.passed ?? 0);
    return trees.known.has(testIdOf(test)) && isNoWorse && !hasAnotherRow('failedPositions', before, now);
  };
  const counts = (retired: RetiredTest) => !trees.quarantineOf(retired.test) && !isKnown(retired);
  const missing = missingTests(trees, split, oldTests).filter(counts);
  const blamed = [
    ...failingTests(trees, split, oldTests),
    ...missing.filter(({ isBystander }) => !isBystander),
    ...suitesThatStayBroken(trees.baseline, oldTests),
  ].filter(counts);
  // Bystanders are spared only when the cause has been found.
  const retired = blamed.length > 0 ? blamed : missing.length > 0 ? missing : unfinishedCommand(trees, oldTests);
  return retired.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** One that the baseline never mentioned counts too: it is the target's test, and it fails. */
function failingTests({ baseline }: Trees, split: Split, oldTests: OldTests): RetiredTest[] {
  const isAdded = isInFiles(pathsOf(split.tests.filter(isAddition)));
  const failing = talliesWhere(oldTests, ({ failed }) => failed > 0);
  if (failing.length === 0) return [];
  const knownSuites = suitesIn(baseline).add('');
  const isNew = (test: TestOutcome) =>
    test.isInline ||
    (oldTests.hasAddedFiles &&
      (test.file === null
        ? isComplete(baseline) && (test.name !== '' || !knownSuites.has(test.suite))
        : isAdded(test)));
  // A file that fails to load is told by the names of its tests, where they are known.
  const toldByTests = new Set(unproven(baseline, oldTests).map(([, { test }]) => failureAround(oldTests, test)));
  return failing.flatMap(([id, { test }]): RetiredTest | [] => {
    const before = baseline.tallies.get(id);
    const isGuarded = before ? before.passed + before.failed > 0 : !isNew(test);
    if (!isGuarded || toldByTests.has(test)) return [];
    const how = test.status === 'unloadable' && !before?.passed ? 'unloadable' : 'failed';
    return { id, test, how, message: test.message };
  });
}

/** The baseline's tests that did not fail on the new code, but were not seen to pass there either. */
function unproven(baseline: Seen, oldTests: Seen): [id: string, Tally][] {
  return talliesUnlike(baseline, oldTests, (before, id) => {
    const now = oldTests.tallies.get(id);
    if (now?.failed || (before.test.name === '' && before.failed > 0)) return false;
    return (now?.passed ?? 0) < before.passed + before.failed || hasAnotherRow('skippedPositions', before, now);
  });
}

/** While no row is added or lost, numbers tell rows apart, and one that starts to pass makes up for none that stops. */
function hasAnotherRow(kind: 'skippedPositions' | 'failedPositions', before?: Tally, now?: Tally): boolean {
  const earlier = new Set(before?.[kind]);
  return sizeOf(before) === sizeOf(now) && Boolean(now?.[kind]?.some((row) => !earlier.has(row)));
}

/** A bystander was cut off by another file's fault, is not edited, and passes in the change's own run. */
function missingTests(trees: Trees, split: Split, oldTests: Seen): (RetiredTest & { isBystander: boolean })[] {
  const isEdited = isInFiles(pathsOf(split.tests));
  const hasBuildError = isInFiles(oldTests.buildErrors);
  const unfinished = whyUnfinished(oldTests.outcome) ?? null;
  return unproven(trees.baseline, oldTests).map(([id, { passed, failed, test }]) => {
    const cause = failureAround(oldTests, test);
    let how: RetiredTest['how'] = unfinished || oldTests.buildErrors.length > 0 || cause ? 'not-reached' : 'gone';
    if (oldTests.tallies.get(id)?.skipped) how = 'skipped';
    else if (cause?.status === 'unloadable' || hasBuildError(test)) how = 'unloadable';
    const isCutOff = cause ? test.file !== null && test.file !== cause.file : how === 'not-reached';
    const passesNow = (trees.test.tallies.get(id)?.passed ?? 0) >= passed + failed;
    const message = cause?.message ?? (how === 'not-reached' ? unfinished : null);
    return { id, test, how, message, isBystander: isCutOff && how !== 'skipped' && passesNow && !isEdited(test) };
  });
}

/** A file that the target can't load yet, as when a test comes before its code, must have a test that runs now. */
function suitesThatStayBroken(baseline: Seen, oldTests: Seen): RetiredTest[] {
  const broken = talliesWhere(baseline, ({ failed, test }) => failed > 0 && test.name === '');
  if (broken.length === 0) return [];
  const running = [...oldTests.tallies.values()].filter(({ passed, failed }) => passed + failed > 0);
  const suites = new Set(running.flatMap(({ test }) => ['', ...suitesAround(test)]));
  return broken.flatMap(([id, { test }]) => (suites.has(test.suite) ? [] : { id, test, how: 'gone', message: null }));
}

/** A run that broke off, with no test to answer for that, never passes unremarked. Nor does one that was misread. */
function unfinishedCommand({ test: own }: Trees, oldTests: Seen): RetiredTest[] {
  const { outcome } = oldTests;
  const isMiscounted = outcome.ending === 'incomplete' && outcome.isMiscounted;
  if (isComplete(oldTests)) return [];
  // A failure that the change's own run gets past has cut nothing short.
  const causes = talliesWhere(oldTests, ({ failed }, id) => failed > 0 && !own.tallies.get(id)?.failed);
  if (causes.length > 0 && !isMiscounted) return [];
  const message = whyUnfinished(outcome) ?? null;
  const test: TestOutcome = { suite: '', name: '', file: null, status: 'failed', message };
  return [{ id: WHOLE_COMMAND, test, how: 'not-reached', message }];
}

/** Tests that still hold, but that the change's own run no longer has, as after a rename. */
export function removedTests({ test }: Trees, oldTests: Seen, retired: Set<string>): string[] {
  return talliesUnlike(oldTests, test, ({ passed }, id) => {
    const now = test.tallies.get(id);
    return (now ? now.passed + now.failed : 0) < passed && !retired.has(id);
  })
    .map(([id]) => id)
    .sort();
}
