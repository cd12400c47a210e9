import { closeSync, constants, createReadStream, lstatSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { refusal } from '../../core/findings.js';
import type { ResultsSource, RunnerName } from '../../core/generated/types.js';
import { LIMITS, overLimit } from '../../core/limits.js';
import { sha256 } from '../../core/objects/ids.js';
import type { TestOutcome, TestResults } from '../../core/runs/results.js';
import { shorten } from '../../core/text.js';
import { ifPresent } from '../../system/files.js';
import type { Invocation, Outcome } from '../../system/process.js';
import type { RequestScope } from '../../system/request.js';
import { linesIn } from './lines.js';
import type { ReportedTest, ReportingRun, Runner } from './runner.js';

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

const MAX_NAME_LENGTH = 300;
const MESSAGE_LINES = 8;

/** Starts a command in the sandbox, with more in its extra. */
export type Launch = (invocation: Invocation, extra: { writable: string[]; readable: string[] }) => Promise<Outcome>;

interface Collecting extends Pick<ReportingRun, 'checkout' | 'only' | 'keepGoing'> {
  source: ResultsSource;
}

/** Runs the test command with its runner's reporter on, and reads what that reports. */
export async function runAndCollect(
  request: RequestScope,
  { source, ...wanted }: Collecting,
  invocation: Invocation,
  launch: Launch,
): Promise<Outcome & { results: TestResults }> {
  const runner =
    typeof source === 'string'
      ? (await RUNNERS[source]()).runner
      : (await import('./runners/junit.js')).junitRunner(source.junit);
  return request.temp.withFolder(async (top) => {
    const [folder, outputFile] = [join(top, 'reports'), join(top, 'output')];
    mkdirSync(folder);
    const open = boundedOpener();
    const run: ReportingRun = {
      ...wanted,
      env: { ...invocation.env },
      folder,
      readable: [],
      open,
      output: () => linesIn(open(outputFile)),
    };
    await runner.prepare(run);

    const descriptor = openSync(outputFile, 'w');
    let bytes = 0;
    const watch: Invocation['watch'] = (chunk, stream) => {
      if (runner.readsOutput === 'both' || runner.readsOutput === stream) bytes += writeSync(descriptor, chunk);
      return bytes <= LIMITS.resultsBytes;
    };
    const outcome = await launch(
      { ...invocation, env: run.env, watch },
      { writable: [folder], readable: run.readable },
    ).finally(() => closeSync(descriptor));

    const results: TestResults = {
      tests: [],
      gaps: outcome.timedOut ? ['it ran out of time'] : [],
      canNarrow: runner.canNarrow,
    };
    let { exitCode } = outcome;
    const hasReported = await runner.read(run, {
      test(test) {
        if (results.tests.push(outcomeOf(test, wanted.checkout.path)) <= LIMITS.resultsTests) return;
        throw refusal('too-large', `the results hold more than ${LIMITS.resultsTests} tests`, { hint: HINT });
      },
      gap: (reason) =>
        void (results.gaps.length < 10 && results.gaps.push(shorten(inCheckout(reason, wanted.checkout.path), 300))),
      exit(code) {
        exitCode ||= code;
      },
    });
    if (!hasReported)
      results.gaps.push(`${typeof source === 'string' ? source : `the JUnit XML in ${source.junit}`} reported nothing`);
    return { ...outcome, exitCode, results };
  });
}

const HINT = 'give each part of the suite a contract of its own.';

function boundedOpener(): ReportingRun['open'] {
  let bytes = 0;
  return (file) => {
    const stats = ifPresent(() => lstatSync(file));
    if (!stats?.isFile()) return undefined;
    bytes += stats.size;
    if (bytes > LIMITS.resultsBytes)
      throw refusal('too-large', `the test report ${overLimit(LIMITS.resultsBytes)}`, { hint: HINT });
    return createReadStream('', {
      fd: openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK),
      encoding: 'utf8',
    });
  };
}

const inCheckout = (text: string, checkout: string) =>
  text.replaceAll(`file://${checkout}`, checkout).replaceAll(`${checkout}/`, '').replaceAll(checkout, '.');

/** Leaves out what differs from one checkout or one process to the next. */
function outcomeOf({ suite, name, file, status, message }: ReportedTest, checkout: string): TestOutcome {
  const stable = (text: string) => {
    const plain = inCheckout(text, checkout)
      .replace(/\b0x[0-9a-f]{9,16}\b/g, '0x…')
      .toWellFormed();
    return plain.length > MAX_NAME_LENGTH ? `${shorten(plain, MAX_NAME_LENGTH)}${sha256(plain).slice(0, 8)}` : plain;
  };
  const path = file ?? (suite.startsWith(`${checkout}/`) ? suite : undefined);
  const lines =
    status === 'failed' && message
      ? inCheckout(stripVTControlCharacters(message.slice(0, 8000)), checkout).split(/\r?\n/)
      : [];
  const said = lines.filter((line) => line.trim() !== '' && !/^\s+at .*[:)]\d*$/.test(line)).slice(0, MESSAGE_LINES);
  return {
    suite: stable(suite),
    name: stable(name),
    file: path === undefined ? null : inCheckout(path, checkout),
    status,
    message: said.map((line) => shorten(line, 200)).join('\n') || null,
  };
}
