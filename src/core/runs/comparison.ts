import type { PathChange } from '../generated/types.js';
import { ancestorsOf } from '../plan/paths.js';
import { movedTests } from './moved-tests.js';
import {
  isWholeSuiteFailure,
  patternFinder,
  type Tallies,
  type Tally,
  type TestOutcome,
  type TestResults,
  talliesOf,
} from './results.js';
import { type ObservedRun, type Role, splitEdits, type TestJob } from './session.js';
import { stableIdsFrom } from './unstable-ids.js';

const NO_RESULTS: TestResults = { tests: [], gaps: [], canNarrow: false };

/** The outcomes of one role, by test id. */
export interface Outcomes {
  tallies: Tallies;
  gaps: string[];
}

/** A session's results, side by side. A role that is null has not been run. */
export interface Comparison {
  /** The target's code and the target's tests. */
  baseline: Outcomes;
  /** The target's code and the change's tests. */
  failFirst: Outcomes | null;
  /** The change's code and the change's tests. */
  test: Outcomes;
  /** The change's code and the target's tests. */
  oldTests: Outcomes | null;
  /** The change's edits of test files. */
  testEdits: PathChange[];
  /** The pattern that lets a test fail, if any. */
  quarantineOf(id: string): string | undefined;
  /** Whether the change edits the file that holds this test. */
  isEdited(test: TestOutcome): boolean;
}

export function compareRuns(job: TestJob, runs: ObservedRun[]): Comparison {
  const resultsOf = (wanted: Role) =>
    runs.filter(({ role }) => role === wanted).map(({ results }) => results ?? NO_RESULTS);
  const [first, again] = resultsOf('baseline');
  const rename = first && again ? stableIdsFrom(first, again) : undefined;
  const outcomesOf = ([whole, ...narrowed]: TestResults[]): Outcomes | null => {
    if (!whole) return null;
    // A later run only fills in what the one before it did not reach.
    const tallies = [whole, ...narrowed].toReversed().flatMap(({ tests }) => [...talliesOf(tests, rename)]);
    return { tallies: new Map(tallies), gaps: whole.gaps };
  };
  const none = { tallies: new Map(), gaps: [] };
  const baseline = outcomesOf(resultsOf('baseline').slice(-1)) ?? none;
  const test = outcomesOf(resultsOf('test')) ?? none;

  // Where a change edits only code or only tests, the four trees are two.
  const { ofTests, ofCode } = splitEdits(job);
  const failFirst = ofTests.length === 0 ? baseline : ofCode.length === 0 ? test : outcomesOf(resultsOf('fail-first'));
  const oldTests = ofTests.length === 0 ? test : ofCode.length === 0 ? baseline : outcomesOf(resultsOf('old-tests'));
  const endings = new Set(ofTests.flatMap(({ path }) => endingsOf(path)));
  const moves = oldTests ? movedTests(baseline, oldTests, ofCode) : new Map<string, string>();
  const afterMoves = ({ tallies, gaps }: Outcomes) => ({
    tallies: new Map([...tallies].map(([id, tally]) => [moves.get(id) ?? id, tally])),
    gaps,
  });
  return {
    baseline: moves.size > 0 ? afterMoves(baseline) : baseline,
    failFirst: moves.size > 0 && failFirst ? afterMoves(failFirst) : failFirst,
    test,
    oldTests,
    testEdits: ofTests,
    quarantineOf: patternFinder(job.contract.quarantine),
    isEdited: ({ file }) => file !== null && endings.has(file),
  };
}

/** A runner may know only the end of a file's path, and for a Java class not its extension. */
function endingsOf(path: string): string[] {
  const endings = [path, ...ancestorsOf(path).map((folder) => path.slice(folder.length + 1))];
  return endings.flatMap((ending) => [ending, ending.replace(/\.\w+$/, '')]);
}

/** The baseline's tests of which the run with the target's tests has fewer, although none of them failed there. */
export function unreported({ baseline, oldTests }: Comparison): [id: string, Tally][] {
  return [...baseline.tallies].filter(([id, { passed, failed, test }]) => {
    const now = oldTests?.tallies.get(id);
    return !isWholeSuiteFailure(test) && !now?.failed && (now?.passed ?? 0) < passed + failed;
  });
}

/** The suites that failed as a whole, as a file does that can't be loaded. */
export function brokenSuitesOf({ tallies }: Outcomes): Map<string, TestOutcome> {
  return new Map([...tallies.values()].flatMap(({ test }) => (isWholeSuiteFailure(test) ? [[test.suite, test]] : [])));
}

/** Tests that pass now and did not in the baseline, and those in edited files. Only they could prove the change. */
export function possibleProof({ baseline, test, isEdited }: Comparison): TestOutcome[] {
  return [...test.tallies].flatMap(([id, now]) =>
    now.passed > (baseline.tallies.get(id)?.passed ?? 0) || (now.passed > 0 && isEdited(now.test)) ? now.test : [],
  );
}
