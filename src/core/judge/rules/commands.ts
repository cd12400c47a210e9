import { type Finding, finding } from '../../findings.js';
import { argvOf } from '../../policy/command.js';
import type { TestResults } from '../../runs/results.js';
import { mustFailFirst, type ObservedRun, type Role, runPassed, splitEdits, type TestJob } from '../../runs/session.js';
import { quote } from '../../text.js';
import { testsPass } from './outcomes.js';

/** The rules for the commands of a session, as far as they have run. */
export function faultsSoFar(job: TestJob, runs: ObservedRun[]): Finding[] {
  const baseline = runs.findLast(({ role }) => role === 'baseline')?.results ?? null;
  return [
    ...testFileIsInPlace(job),
    ...runs.flatMap((run) => [...endsAsItMust(job, run, baseline), ...leavesNothing(job, run)]),
  ];
}

/** Such a run is there for its results. It may fail, hang or crash. */
function isOnlyCompared({ role, results }: ObservedRun): boolean {
  return results !== null && role !== 'test';
}

const NOUNS: Record<Role, string> = {
  setup: 'the setup command',
  install: 'the install command',
  baseline: 'the test',
  'old-tests': 'the test',
  'fail-first': 'the test',
  test: 'the test',
  check: 'the check',
  probe: 'the test',
};

/** How launchers say that the runner itself is missing, with an exit that a failing test could have too. */
const MISSING_RUNNER = [
  /^Error: Cannot find module .*(?=[\s\S]*requireStack: \[\])/m,
  /^\S*python[\w.]*: No module named .*/m,
  /^npm (error|ERR!) (Missing script|could not determine executable|npx canceled|code (ENOTCACHED|EAI_AGAIN|ENOENT)).*/m,
  /ERR_PNPM_NO_SCRIPT.*|^error Command ".*" not found.*|^error: no such command.*/m,
  /^error: rustup could not choose.*|^pyenv: version .* is not installed.*/m,
];

function whyNotStarted({ exitCode, tail, startError }: ObservedRun): string | null | undefined {
  if (startError !== null || exitCode === 0) return startError;
  if (exitCode === 126 || exitCode === 127) return `exit ${exitCode} means that a program is missing or can't be run`;
  // A launcher that gives up prints little. A long output comes from a runner that ran.
  if (tail.split('\n').length > 25) return undefined;
  return MISSING_RUNNER.map((pattern) => pattern.exec(tail)?.[0]).find(Boolean);
}

/**
 * Setup, the install, the test and each check must pass, and under `failFirst` the test must fail without the change.
 * A command that could not start has not failed: it says nothing about the change.
 */
function endsAsItMust(job: TestJob, run: ObservedRun, baseline: TestResults | null): Finding[] {
  const { contract } = job;
  const { role, timedOut, exitCode, results } = run;
  const name = `${NOUNS[role]} ${quote(run.command)}`;
  const output = { excerpt: run.tail || undefined };
  const notStarted =
    role === 'setup' || role === 'install' || isOnlyCompared(run) || results?.tests.length
      ? run.startError
      : whyNotStarted(run);
  if (notStarted)
    return [finding('command-not-found', `${name} could not start: ${notStarted}`, run.startError ? {} : output)];
  if (isOnlyCompared(run)) return [];
  if (role === 'test' && contract.results && !timedOut) {
    return testsPass(
      job,
      run,
      results ?? { tests: [], gaps: ['its results were not read'], canNarrow: false },
      baseline,
    );
  }
  if (role === 'fail-first')
    return runPassed(run) ? [finding('test-already-passes', `${name} passes without the change`)] : [];
  if (runPassed(run)) return [];
  const message = `${name} ${timedOut ? `did not finish in ${contract.timeoutSeconds} seconds` : `failed with exit ${exitCode}`}`;
  if (role === 'setup') return [finding('setup-failed', message, output)];
  if (role === 'install') return [finding('install-failed', message, output)];
  if (role === 'check') return [finding('check-failed', message, output)];
  return [finding(timedOut ? 'test-timeout' : 'test-failed', message, output)];
}

/** A test whose own file is not there yet fails for no reason that matters, and would let an empty one through. */
function testFileIsInPlace(job: TestJob): Finding[] {
  if (!mustFailFirst(job)) return [];
  const { testCommand: command } = job;
  const folder = job.contract.cwd?.replace(/\/?$/, '/') ?? '';
  const named = argvOf(command).map((word) => (folder + word).replace(/(?<=^|\/)\.\//g, '').replace(/::.*/, ''));
  return splitEdits(job)
    .ofCode.flatMap(({ path, before }) => (before === null ? path : []))
    .filter((path) => named.includes(path))
    .map((path) =>
      finding('command-not-found', `the test ${quote(command)} cannot run without the change, which brings its file`, {
        path,
        hint: 'add the file to "testPaths" in the contract, so that it is in place for the first run.',
      }),
    );
}

/** A command must leave the tree as it found it, or what was tested is not what is signed. */
function leavesNothing({ edits }: TestJob, run: ObservedRun): Finding[] {
  const { role, command } = run;
  // A test that fails may leave a report of its failure, and in these runs tests are meant to fail.
  const leftovers = run.leftovers.filter(({ state }) => state !== 'added' || !isOnlyCompared(run));
  const name = `${NOUNS[role]} ${quote(command)}`;
  const planned = new Set(role === 'setup' ? [] : edits.map(({ path }) => path));
  return leftovers.map((file) => {
    if (planned.has(file.path)) {
      return finding('content-mismatch', `${name} changed a planned file`, {
        ...file,
        hint: 'what is tested must be what is signed: make the command leave it alone.',
      });
    }
    return file.state === 'added'
      ? finding('surprise-file', `${name} left a file that the plan does not name`, {
          ...file,
          hint: 'if it is meant to, add the path to "scratch" in the contract or to .gitignore, on the target.',
        })
      : finding('surprise-file', `${name} changed a file that the plan does not name`, {
          ...file,
          hint: 'make the command leave tracked files alone.',
        });
  });
}
