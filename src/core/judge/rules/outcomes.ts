import { type Finding, finding } from '../../findings.js';
import { patternFinder, type TestResults, talliesOf } from '../../runs/results.js';
import type { ObservedRun, TestJob } from '../../runs/session.js';
import { counted, quote } from '../../text.js';

const MAX_NAMED = 100;
const TAIL_LINES = 15;

/** P1 and P2, for the run of the change's own code and tests. */
export function testsPass(
  job: TestJob,
  run: ObservedRun,
  results: TestResults,
  baseline: TestResults | null,
): Finding[] {
  return [...testsRanToTheirEnd(run, results), ...noTestFailed(job, run, results, baseline)];
}

const lastLinesOf = ({ tail }: ObservedRun) =>
  tail
    .split('\n')
    .filter((line) => !/^\s+at /.test(line))
    .slice(-TAIL_LINES)
    .join('\n') || undefined;

/** The results are complete, and some test passed. An exit code of 0 can be had by leaving before any test. */
function testsRanToTheirEnd(run: ObservedRun, { tests, gaps }: TestResults): Finding[] {
  const name = `the test ${quote(run.command)}`;
  const excerpt = lastLinesOf(run);
  if (gaps.length > 0) {
    const hint =
      tests.length > 0 || run.exitCode !== 0
        ? undefined
        : 'nothing that the tests load may leave the process. If nothing does, check "results" in the contract with `gate doctor --test`.';
    return [finding('no-tests-ran', `${name} did not run to its end: ${gaps[0]}`, { excerpt, hint })];
  }
  const hasRun = tests.some(({ status, name: own }) => status === 'passed' || (status === 'failed' && own !== ''));
  return hasRun
    ? []
    : [finding('no-tests-ran', `in ${name}, not one test passed`, { excerpt: tests.length > 0 ? undefined : excerpt })];
}

/**
 * No test failed, whatever the exit code, since a wrapper can swallow that. The exit code is 0 too, unless some
 * test failed and `quarantine` lists all that did.
 */
function noTestFailed(
  { contract }: TestJob,
  run: ObservedRun,
  results: TestResults,
  baseline: TestResults | null,
): Finding[] {
  const quarantineOf = patternFinder(contract.quarantine);
  const failed = failedTestsOf(results);
  const unexcused = failed.filter(([id]) => !quarantineOf(id));
  if (failed.length === 0 && run.exitCode !== 0) {
    const message = `the test ${quote(run.command)} failed with exit ${run.exitCode}, though no single test did`;
    return [finding('test-failed', message, { excerpt: results.gaps.length > 0 ? undefined : lastLinesOf(run) })];
  }
  const failedBefore = new Set(baseline ? failedTestsOf(baseline).map(([id]) => id) : []);
  const message = `${counted(unexcused.length, 'test')} failed in ${quote(run.command)}`;
  return unexcused.slice(0, MAX_NAMED).map(([id, { test }]) =>
    finding('test-failed', message, {
      test: id,
      excerpt: test.message ?? undefined,
      ...(failedBefore.has(id) && {
        state: 'fails on the target too',
        hint: 'make the test pass. If it is flaky or needs the network, a person adds it to "quarantine" in the contract.',
      }),
    }),
  );
}

export const failedTestsOf = ({ tests }: TestResults) => [
  ...talliesOf(tests.filter(({ status }) => status === 'failed')),
];
