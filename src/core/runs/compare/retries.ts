// What several attempts at one run show together.
import type { TestJob } from '../job.js';
import { failedTestsOf, isFailure, type TestOutcome, talliesOf, testIdOf } from '../results.js';
import type { ObservedRun, RunRequest, Steps } from '../run.js';

interface Chances {
  /** Its failure counts for nothing, so it is no reason to repeat the run. */
  isExcused(test: TestOutcome): boolean;
  /** Its first failure decides. */
  isFinal(test: TestOutcome): boolean;
}

/**
 * Repeats the whole run while a test has failed in every attempt. Passing alone would clear nothing, since the change
 * may have spoilt the tests around it. Gives one run, in which a test that passed in any attempt is flaky.
 */
export function* withRetries(
  { settings }: TestJob,
  request: RunRequest,
  first: ObservedRun,
  { isExcused, isFinal }: Chances,
): Steps<ObservedRun> {
  let seen = withoutSecondChances(first, isFinal);
  for (let retry = 1; retry <= settings.retries && seen.outcome.ending !== 'timed-out'; retry++) {
    const failures = seen.tests.filter((test) => isFailure(test) && !isExcused(test));
    if (failures.length === 0 || failures.some(isFinal)) break;
    seen = together(seen, withoutSecondChances(yield { ...request, ahead: undefined, retry }, isFinal), isFinal);
  }
  return seen;
}

function withoutSecondChances(run: ObservedRun, isFinal: Chances['isFinal']): ObservedRun {
  const isSpent = (test: TestOutcome) => test.isFlaky && isFinal(test);
  if (!run.tests.some(isSpent)) return run;
  const message = 'It failed, and passed only when its runner tried again.';
  return { ...run, tests: run.tests.map((test) => (isSpent(test) ? { ...test, status: 'failed', message } : test)) };
}

/** The later run, less the failures that the earlier one did not have. One that was cut short clears nothing. */
function together(earlier: ObservedRun, later: ObservedRun, isFinal: Chances['isFinal']): ObservedRun {
  if (later.outcome.ending !== 'complete') return earlier;
  const before = talliesOf(earlier.tests);
  const wasFlaky = new Set(earlier.tests.filter(({ isFlaky }) => isFlaky).map(testIdOf));
  const tests = later.tests.map((test): TestOutcome => {
    const { passed = 0, failed = 0, test: known = test } = before.get(testIdOf(test)) ?? {};
    if (isFailure(test))
      return passed > 0 && failed === 0 && !isFinal(test)
        ? { ...test, status: 'passed', isFlaky: true, message: null }
        : test;
    // To be skipped is not to pass.
    if (failed > 0 && test.status !== 'passed' && passed === 0) return known;
    return failed > 0 || wasFlaky.has(testIdOf(test)) ? { ...test, isFlaky: true } : test;
  });
  const mentioned = new Set(tests.map(testIdOf));
  const suites = new Set(tests.map(({ suite }) => suite)).add('');
  for (const [id, { test }] of failedTestsOf(earlier.tests)) {
    if (mentioned.has(id)) continue;
    // A file that crashed once has no entry of its own when it runs to its end.
    tests.push(
      test.name === '' && suites.has(test.suite) ? { ...test, status: 'passed', isFlaky: true, message: null } : test,
    );
  }
  const runnerExits = tests.some(isFailure)
    ? later.runnerExits
    : later.runnerExits.filter(({ hasFailure }) => !hasFailure);
  return { ...later, tests, runnerExits };
}

export const flakyIn = (...runs: TestOutcome[][]) =>
  new Set(runs.flatMap((tests) => tests.filter(({ isFlaky }) => isFlaky).map(testIdOf)));
