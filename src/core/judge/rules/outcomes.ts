import { type Finding, finding } from '../../findings.js';
import type { TestJob } from '../../runs/job.js';
import { failedTestsOf, quarantineFinder } from '../../runs/results.js';
import { type ObservedRun, unexplainedExitCode, whyUnfinished } from '../../runs/run.js';
import { counted, quote } from '../../text.js';

export const REFUSED_CONNECTION = /ECONNREFUSED|[Cc]onnection refused|Is the server running/;
export const SERVICES_HINT =
  'the tests can reach no server outside their sandbox. Start the one that they need under "services" in the contract.';
export const NEEDS_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|name resolution|[Nn]etwork is unreachable|Could not resolve host|dial tcp/;
const NETWORK_HINT =
  'a sandbox has no network. If this test needs one, a person can set "network": true in the contract, or add the test to "quarantine".';

const MAX_NAMED = 100;
const TAIL_LINES = 15;

/** The rules for the run of the change's own code and tests. */
export function testsPass(job: TestJob, run: ObservedRun, baseline: ObservedRun | null, known: Set<string>): Finding[] {
  const lacking = baseline && lacksPackage(run, baseline);
  if (lacking) return [lacking];
  const failures = noTestFailed(job, run, baseline, known);
  return [
    ...testsRanToTheirEnd(job, run, failures.length > 0),
    ...(failures.length > 0 ? failures : restOfScriptPassed(run)),
  ];
}

const MISSING_PACKAGE =
  /Cannot find (?:module|package) '[^./'][^']*'|No module named '[^']+'|no matching package named \S+|missing go\.sum entry|in offline mode/;

/** No test passed with the change or without it, for want of the same package. That says nothing about the change. */
function lacksPackage(run: ObservedRun, baseline: ObservedRun): Finding | undefined {
  const [now, before] = [run, baseline].map(({ tests, tail }) =>
    tests.some(({ status }) => status === 'passed')
      ? undefined
      : MISSING_PACKAGE.exec([...tests.map(({ message }) => message), tail].join('\n'))?.[0],
  );
  if (now === undefined || now !== before) return undefined;
  return finding('command-not-found', `on the target, the test ${quote(run.command)} could not start: ${now}`, {
    excerpt: lastLinesOf(baseline),
  });
}

const lastLinesOf = ({ tail }: ObservedRun) =>
  tail
    .split('\n')
    .filter((line) => !/^\s+at /.test(line))
    .slice(-TAIL_LINES)
    .join('\n') || undefined;

/** The results are complete, and some test passed. An exit code of 0 can be had by leaving before any test. */
function testsRanToTheirEnd({ shard }: TestJob, run: ObservedRun, hasFailed: boolean): Finding[] {
  const { tests } = run;
  const name = `the test ${quote(run.command)}`;
  const excerpt = lastLinesOf(run);
  const unfinished = whyUnfinished(run.outcome);
  if (unfinished !== undefined) {
    const hint = REFUSED_CONNECTION.test(run.tail)
      ? SERVICES_HINT
      : tests.length > 0 || unexplainedExitCode(run) !== 0
        ? undefined
        : 'nothing that the tests load may leave the process. If nothing does, check "results" in the contract with `gate doctor --test`.';
    return [finding('no-tests-ran', `${name} did not run to its end: ${unfinished}`, { excerpt, hint })];
  }
  const hasRun = tests.some(
    ({ status, name: own }) => status === 'passed' || (hasFailed && status === 'failed' && own !== ''),
  );
  return hasRun || shard
    ? []
    : [finding('no-tests-ran', `in ${name}, not one test passed`, { excerpt: tests.length > 0 ? undefined : excerpt })];
}

/** No test failed but those that may, whatever the exit code, since a wrapper can swallow that. */
function noTestFailed(
  { settings }: TestJob,
  run: ObservedRun,
  baseline: ObservedRun | null,
  known: Set<string>,
): Finding[] {
  const quarantineOf = quarantineFinder(settings.quarantine);
  const unexcused = failedTestsOf(run.tests).filter(([id, { test }]) => !quarantineOf(test) && !known.has(id));
  const failedBefore = new Map(baseline && !baseline.remembered ? failedTestsOf(baseline.tests) : []);
  const message = `${counted(unexcused.length, 'test')} failed in ${quote(run.command)}`;
  const isOffline = settings.sandbox !== 'off' && !settings.network;
  const knownMessages = new Set([...failedBefore].flatMap(([id, { test }]) => (known.has(id) && test.message) || []));
  return unexcused.slice(0, MAX_NAMED).map(([id, { test }]) =>
    finding('test-failed', message, {
      test: id,
      excerpt: test.message ?? undefined,
      ...(knownMessages.has(test.message ?? '') && {
        state: 'fails as another test does on the target',
        hint: 'the cause may be the test command or this machine. `gate inspect --test "COMMAND"` tries another command.',
      }),
      ...(isOffline && NEEDS_NETWORK.test(test.message ?? '') && { hint: NETWORK_HINT }),
      ...(REFUSED_CONNECTION.test(test.message ?? '') && { hint: SERVICES_HINT }),
      ...(failedBefore.has(id) &&
        !REFUSED_CONNECTION.test(test.message ?? '') && {
          state: 'fails on the target too',
          hint: 'make the test pass. If it is flaky or needs the network, a person adds it to "quarantine" in the contract.',
        }),
    }),
  );
}

/** A failure that is forgiven excuses the exit code of its own runner, and no other step of the script. */
function restOfScriptPassed(run: ObservedRun): Finding[] {
  const exitCode = unexplainedExitCode(run);
  if (exitCode === 0) return [];
  const failure = `the test ${quote(run.command)} failed with exit ${exitCode}`;
  const excerpt = run.outcome.ending === 'complete' ? lastLinesOf(run) : undefined;
  if (failedTestsOf(run.tests).length === 0)
    return [finding('test-failed', `${failure}, though no single test did`, { excerpt })];
  if (run.runnerExits.length > 0)
    return [finding('test-failed', `${failure}, apart from the tests that may fail`, { excerpt })];
  return [
    finding('test-failed', `${failure}, and gate can't tell whether a test that may fail is the only cause`, {
      excerpt,
      hint: 'let the test command start the runner alone, and move the other steps of the script to "setup" or "checks".',
    }),
  ];
}
