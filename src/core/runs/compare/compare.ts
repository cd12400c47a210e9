import type { StrengthRemark } from '../../generated/types.js';
import { isAddition, mustFailFirst, type References, type Split, splitForRuns, type TestJob } from '../job.js';
import { quarantineFinder, type TestOutcome, testIdOf } from '../results.js';
import { type ObservedRun, type Steps, testRun } from '../run.js';
import { hollowTests } from './hollow.js';
import { movedTests } from './moved-tests.js';
import { findProof, type ProofSearch } from './proof.js';
import { type OldTests, type RetiredTest, removedTests, retiredTests, runOldTests } from './retired.js';
import { flakyIn } from './retries.js';
import { filesHolding, filledIn, type IdOf, isComplete, isInFiles, pathsOf, type Seen, seenIn } from './seen.js';
import type { Trees } from './trees.js';
import { idsMayBeUnstable, stableIdsFrom } from './unstable-ids.js';

/** What a change does to the tests. */
export interface Comparison extends ProofSearch {
  retired: RetiredTest[];
  removed: string[];
  flaky: string[];
  hollow: StrengthRemark[];
  /** The edited files from which the runner collects tests, though `testPaths` does not name them. */
  collected: string[];
  /** The quarantine patterns without which more would be retired. */
  excuses: string[];
  split: Split;
  baseline: Seen;
  test: Seen;
  oldTests: OldTests;
}

type FirstRuns = Pick<Trees, 'job' | 'references' | 'baselineRun' | 'testRun' | 'known'>;

/** Goes on from the baseline and the change's own run, which has passed. */
export function* compareTrees(
  job: TestJob,
  references: References,
  baselineRun: ObservedRun,
  own: ObservedRun,
  known: Set<string>,
): Steps<Comparison> {
  const runs = { job, references, baselineRun, testRun: own, known };
  const comparison = yield* compare(runs, 1);
  if (!baselineRun.remembered || !(yield* restsOnMemory(runs, comparison))) return comparison;
  return yield* compare({ ...runs, baselineRun: yield testRun(job, 'baseline', [], { attempt: 2 }) }, 2);
}

function* compare(runs: FirstRuns, attempt: number): Steps<Comparison> {
  const { job, baselineRun } = runs;
  const declared = splitForRuns(job);
  const collected = filesHolding(baselineRun.tests.concat(runs.testRun.tests), pathsOf(declared.code));
  const split = splitForRuns(job, collected);

  let trees = treesOf(runs);
  let oldTests = yield* runOldTests(trees, split);
  if (idsMayBeUnstable(trees.baseline, oldTests)) {
    // The second attempt may be this very baseline, in place of a remembered one.
    const again = yield testRun(job, 'baseline', [], { attempt: 3 });
    if (isComplete(trees.baseline) && again.outcome.ending === 'complete') {
      trees = treesOf(runs, stableIdsFrom(baselineRun.tests, again.tests));
      oldTests = yield* runOldTests(trees, split);
    }
  }
  trees = { ...trees, baseline: yield* withUnreachedSkips(trees, oldTests, attempt) };
  const retired = retiredTests(trees, split, oldTests);

  // A collected file may be code as well, and putting it back would hide what its edit breaks in other files.
  if (collected.length > 0) {
    const [isCollected, found] = [isInFiles(collected), new Set(retired.map(({ id }) => id))];
    const others = retiredTests(trees, declared, yield* runOldTests(trees, declared));
    retired.push(...others.filter(({ id, test }) => !found.has(id) && !isCollected(test)));
  }
  const retiredIds = new Set(retired.map(({ id }) => id));
  let search = yield* findProof(trees, split, retiredIds, oldTests.flaky);
  if (search.proofs.length === 0 && collected.length > 0) {
    const isCollected = isInFiles(collected);
    const { proofs, isFromBaseline } = yield* findProof(trees, declared, retiredIds, oldTests.flaky);
    search = { ...search, isFromBaseline, proofs: proofs.filter(({ test }) => !isCollected(test)) };
  }

  const { proofs, hollow } = yield* hollowTests(trees, search.proofs);

  const unguarded =
    job.settings.quarantine.length > 0
      ? retiredTests({ ...trees, quarantineOf: () => undefined }, split, oldTests)
      : [];
  return {
    ...search,
    proofs,
    hollow,
    flaky: [...new Set([...flakyIn(runs.testRun.tests), ...oldTests.flaky, ...(search.flaky ?? [])])],
    retired,
    removed: removedTests(trees, oldTests, retiredIds),
    collected,
    excuses: unguarded.flatMap(({ test }) => trees.quarantineOf(test) ?? []),
    split,
    baseline: trees.baseline,
    test: trees.test,
    oldTests,
  };
}

function treesOf(runs: FirstRuns, stableIdOf?: IdOf): Trees {
  const { job, baselineRun, testRun: own } = runs;
  const [before, test] = [seenIn(baselineRun, stableIdOf), seenIn(own, stableIdOf)];
  const moves = movedTests(before, test, job.edits);
  const plainIdOf = stableIdOf ?? testIdOf;
  const idOf: IdOf | undefined =
    moves.size > 0 ? (outcome) => moves.get(plainIdOf(outcome)) ?? plainIdOf(outcome) : stableIdOf;
  const baseline = moves.size > 0 ? seenIn(baselineRun, idOf) : before;
  const see = (run: ObservedRun) => (run === own ? test : run === baselineRun ? baseline : seenIn(run, idOf));
  return { ...runs, baseline, test, see, quarantineOf: quarantineFinder(job.settings.quarantine) };
}

/** A test that is skipped on the new code is harmless only if the target skips it too. A crash may have hidden that. */
function* withUnreachedSkips(
  { job, baseline, testRun: own, see }: Trees,
  oldTests: Seen,
  attempt: number,
): Steps<Seen> {
  if (isComplete(baseline) || !own.canNarrow) return baseline;
  const selection = [...oldTests.tallies].flatMap(([id, { skipped, test }]) =>
    skipped > 0 && !baseline.tallies.has(id) ? test : [],
  );
  if (selection.length === 0) return baseline;
  return filledIn(baseline, see(yield testRun(job, 'baseline', [], { selection, attempt })));
}

/**
 * A remembered baseline shows only that a test passed. One that failed, was skipped or was absent there may have
 * lacked a database that is back by now. So whatever rests on that is run again, and so is a doubtful refusal.
 */
function* restsOnMemory({ job, testRun: own }: FirstRuns, comparison: Comparison): Steps<boolean> {
  const { baseline, oldTests, split, proofs, retired, isFromBaseline } = comparison;
  const isAdded = isInFiles(pathsOf(split.tests.filter(isAddition)));
  const isSeenToBeNew = (id: string, test: TestOutcome) =>
    isAdded(test) || (!baseline.tallies.has(id) && isComplete(oldTests) && !oldTests.tallies.has(id));
  const isInDoubt =
    (mustFailFirst(job) && proofs.length === 0) ||
    proofs.some(({ id, test, how }) => isFromBaseline || (how === 'unloadable' && !isSeenToBeNew(id, test))) ||
    retired.some(({ id, how }) => how === 'gone' || how === 'skipped' || !baseline.tallies.get(id)?.passed);
  if (isInDoubt) return true;

  const isQuarantined = quarantineFinder(job.settings.quarantine);
  const known = new Set(retired.map(({ id }) => id));
  const unguarded = [...new Map([...oldTests.tallies, ...baseline.tallies])].filter(([id, { test }]) => {
    const [before, now] = [baseline.tallies.get(id), oldTests.tallies.get(id)];
    const holds =
      now !== undefined &&
      now.failed + now.skipped === 0 &&
      now.passed >= (before?.passed ?? 0) + (before?.skipped ?? 0);
    return (
      !holds &&
      !known.has(id) &&
      !isQuarantined(test) &&
      !(before && before.failed + before.skipped === 0 && !now?.skipped)
    );
  });
  if (unguarded.length === 0) return false;
  if (!own.canNarrow) return true;
  // Most are simply skipped, and a narrowed run can show that they still are.
  const selection = unguarded.map(([, { test }]) => test);
  const again = seenIn(yield testRun(job, 'baseline', [], { selection, attempt: 2 }));
  return unguarded.some(([id, { skipped }]) => skipped === 0 || (again.tallies.get(id)?.skipped ?? 0) < skipped);
}
