import {
  closeSync,
  constants,
  createReadStream,
  lstatSync,
  mkdirSync,
  openSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../../core/findings.js';
import type { ResultsSource, RunnerName } from '../../core/generated/types.js';
import { LIMITS, overLimit } from '../../core/limits.js';
import { isFailure, type TestOutcome } from '../../core/runs/results.js';
import type { ObservedRun } from '../../core/runs/run.js';
import { ifPresent } from '../../system/files.js';
import type { Invocation, Outcome } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import { failureWatch, linesIn } from './lines.js';
import { Reading, TOO_LARGE_HINT } from './reading.js';
import type { ReportingRun, Runner } from './runner.js';
import { endsWithRunner } from './script-steps.js';

const RUNNERS: Record<RunnerName, () => Promise<{ runner: Runner }>> = {
  pytest: () => import('./runners/pytest.js'),
  unittest: () => import('./runners/unittest.js'),
  node: () => import('./runners/node.js'),
  jest: () => import('./runners/jest.js'),
  vitest: () => import('./runners/vitest.js'),
  mocha: () => import('./runners/mocha.js'),
  ava: () => import('./runners/ava.js'),
  go: () => import('./runners/go.js'),
  cargo: () => import('./runners/cargo.js'),
  ctest: () => import('./runners/ctest.js'),
  maven: () => import('./runners/maven.js'),
  gradle: () => import('./runners/gradle.js'),
  tap: () => import('./runners/tap.js'),
};

/** Starts a command in the sandbox, which also gets these paths. */
export type Launch = (invocation: Invocation, extra: { writable: string[]; readable: string[] }) => Promise<Outcome>;

export type Results = Pick<ObservedRun, 'outcome' | 'exitCode' | 'runnerExits' | 'tests' | 'canNarrow'>;

interface Collecting extends Pick<ReportingRun, 'checkout' | 'cwd' | 'selection' | 'leftOut' | 'keepGoing'> {
  source: ResultsSource;
  stopsAtFailure?: boolean;
  earlier(): TestOutcome[];
}

export const canNarrow = async (source: ResultsSource | undefined) =>
  typeof source === 'string' && (await RUNNERS[source]()).runner.canNarrow;

/** Runs the test command with its runner's reporter on, and reads what that reports. */
export async function runAndCollect(
  request: RequestScope,
  { source, stopsAtFailure, earlier, ...wanted }: Collecting,
  invocation: Invocation,
  launch: Launch,
): Promise<{ ended: Outcome; results: Results }> {
  const runner =
    typeof source === 'string'
      ? (await RUNNERS[source]()).runner
      : (await import('./runners/junit.js')).junitRunner(source.junit);
  return request.temp.withFolder(async (top) => {
    const [folder, outputFile] = [join(top, 'reports'), join(top, 'output')];
    mkdirSync(folder);
    if (wanted.keepGoing) writeFileSync(join(folder, 'keep-going'), '');
    const open = boundedOpener();
    const output = () => linesIn(open(outputFile));
    const run: ReportingRun = { ...wanted, env: { ...invocation.env }, folder, readable: [], open, output };
    await runner.prepare(run);

    const descriptor = openSync(outputFile, 'w');
    const hasFailed = stopsAtFailure ? failureWatch(folder) : undefined;
    let bytes = 0;
    const watch: Invocation['watch'] = (chunk, stream) => {
      if (runner.readsOutput === 'both' || runner.readsOutput === stream) bytes += writeSync(descriptor, chunk);
      return bytes <= LIMITS.resultsBytes && !hasFailed?.();
    };
    const ended = await launch(
      { ...invocation, env: run.env, watch },
      { writable: [folder], readable: run.readable },
    ).finally(() => closeSync(descriptor));
    if (bytes > LIMITS.resultsBytes) throw reportTooLarge();

    const reading = new Reading(wanted.checkout.path, earlier());
    const hasReported = await runner.read(run, reading);
    if (!hasReported)
      reading.gap(`${typeof source === 'string' ? source : `the JUnit XML in ${source.junit}`} reported nothing`);
    const exits = exitsOf(runner, run, reading, invocation, ended);
    const isRed = reading.exits.length > 0 ? exits.runnerExits.length > 0 : ended.exitCode !== 0;
    if (runner.exitIsResult && hasReported && isRed && !ended.timedOut && !reading.tests.some(isFailure))
      reading.test({ suite: '', name: '', status: 'failed', message: ended.tail.split('\n').slice(-20).join('\n') });
    return {
      ended,
      results: { ...exits, outcome: reading.outcome, tests: reading.tests, canNarrow: runner.canNarrow },
    };
  });
}

/** Tells the runners' exit codes from the script's. Where that can't be done, the code is the script's. */
function exitsOf({ step }: Runner, run: ReportingRun, reading: Reading, { argv }: Invocation, { exitCode }: Outcome) {
  if (reading.exits.length > 0 || !step || exitCode === 0 || !endsWithRunner(run, argv, step)) {
    const runnerExits = reading.exits.flatMap(({ code, hasFailure }) => (code === 0 ? [] : { code, hasFailure }));
    return { exitCode, runnerExits };
  }
  const hasFailure = reading.tests.some(isFailure) && !reading.hasOtherFailure;
  return { exitCode: 0, runnerExits: [{ code: exitCode, hasFailure }] };
}

const reportTooLarge = () =>
  refusal('too-large', `the test report ${overLimit(LIMITS.resultsBytes)}`, { hint: TOO_LARGE_HINT });

function boundedOpener(): ReportingRun['open'] {
  let bytes = 0;
  return (file) => {
    const stats = ifPresent(() => lstatSync(file));
    if (!stats?.isFile()) return undefined;
    bytes += stats.size;
    if (bytes > LIMITS.resultsBytes) throw reportTooLarge();
    return createReadStream('', {
      fd: openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK),
      encoding: 'utf8',
    });
  };
}
