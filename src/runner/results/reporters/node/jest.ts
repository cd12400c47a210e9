// Turns on jest's JSON report, which leaves the project's own reporters as they are.

import { existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { basename, join, resolve } from 'node:path';
import {
  dropFlags,
  entryMatching,
  FOLDER,
  leaveChildrenAlone,
  leftOutFiles,
  openReport,
  startReport,
  titleOf,
  type WriteEvent,
  wantedFiles,
} from './shared.js';

interface JestFile {
  name: string;
  status: string;
  message: string;
  assertionResults: {
    ancestorTitles: string[];
    title: string;
    status: string;
    failing?: boolean;
    invocations?: number;
    failureMessages: string[] | null;
  }[];
}

function report(write: WriteEvent, file: string): void {
  if (!existsSync(file)) return;
  const summary: { testResults: JestFile[]; wasInterrupted: boolean; numFailedTests: number } = JSON.parse(
    readFileSync(file, 'utf8'),
  );
  for (const { name: suite, status, message, assertionResults: tests } of summary.testResults) {
    for (const test of tests) {
      const ifPassed = test.failing ? 'expected-failure' : 'passed';
      const event = test.status === 'failed' ? 'failed' : test.status === 'passed' ? ifPassed : 'skipped';
      write({
        event,
        suite,
        name: titleOf([...test.ancestorTitles, test.title]),
        message: test.failureMessages?.[0],
        isFlaky: Number(test.invocations) > 1,
      });
    }
    const isOutsideTests =
      tests.every((test) => test.status !== 'failed') || message.includes('Test suite failed to run');
    if (status === 'failed' && isOutsideTests)
      write({ event: tests.length === 0 ? 'unloadable' : 'failed', suite, name: '', message });
  }
  if (!summary.wasInterrupted) write({ event: 'end', failed: summary.numFailedTests });
}

/** Has jest's workers load this file too. */
const FOR_WORKERS = `--require=${join(FOLDER, 'jest.cjs')}`;

interface CircusTest {
  name: string;
  parent?: CircusTest;
  failing?: boolean;
}
type Environment = { handleTestEvent?(event: { name: string; test?: CircusTest }, state: unknown): unknown };
type Adapter = (...args: unknown[]) => Promise<{ testResults: JestFile['assertionResults'] }>;

const titlesOf = ({ name, parent }: CircusTest): string[] => (parent ? [...titlesOf(parent), name] : []);

/** Only while a file runs can one see which test is under way, and before jest 30, which ones are meant to fail. */
function watching(adapter: Adapter): Adapter {
  let write: WriteEvent | undefined;
  return async (...args) => {
    const [environment, suite] = [args[2] as Environment, String(args[4])];
    const [inner, failing] = [environment.handleTestEvent, new Set<string>()];
    process.execArgv = process.execArgv.filter((flag) => flag !== FOR_WORKERS);
    if (!write) {
      write = openReport();
      write({ event: 'end' });
    }
    environment.handleTestEvent = (event, state) => {
      const name = event.test && titleOf(titlesOf(event.test));
      if (name && event.test?.failing) failing.add(name);
      if (name && event.name === 'test_fn_start') write?.({ event: 'began', key: name, suite, name });
      if (name && event.name === 'test_done') write?.({ event: 'ended', key: name });
      return inner?.call(environment, event, state);
    };
    const result = await adapter(...args);
    for (const test of result.testResults) test.failing ??= failing.has(titleOf([...test.ancestorTitles, test.title]));
    return result;
  };
}

function watchTestFiles(): void {
  const loader = Module as unknown as { _load(request: string, ...rest: unknown[]): Adapter & { default?: Adapter } };
  const { _load: load } = loader;
  let watched: Adapter | undefined;
  loader._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (!/\/jest-circus\/(build\/)?runner\.js$/.test(request)) return loaded;
    watched ??= watching(loaded.default ?? loaded);
    return watched;
  };
}

if (process.execArgv.includes(FOR_WORKERS)) watchTestFiles();
else if (entryMatching(/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/)) {
  leaveChildrenAlone();
  watchTestFiles();
  process.execArgv.push(FOR_WORKERS);
  dropFlags(/^(--bail(=|$)|-b$|--json$)/);
  const { argv } = process;
  const at = argv.findIndex((word) => /^--output(File|-file)(=|$)/.test(word));
  const theirs = argv[at]?.split('=')[1] ?? (at < 0 ? undefined : argv[at + 1]);
  const file = resolve(theirs ?? join(FOLDER, `jest-${process.pid}-${Date.now()}.json`));
  rmSync(file, { force: true });
  const flags = ['--json=true', '--bail=0', ...(theirs ? [] : [`--outputFile=${file}`])];

  const wanted = wantedFiles();
  if ((wanted || leftOutFiles().size > 0) && !argv.some((word) => word.startsWith('--filter'))) {
    // jest 30 takes paths from a filter, and earlier versions objects.
    const isOld = Number.parseInt(versionOfJest(), 10) < 30;
    const filter = `${file}.filter.cjs`;
    const source = `const named = new Set(${JSON.stringify(wanted ?? [...leftOutFiles()])});
module.exports = async (paths) => ({ filtered: paths.filter((path) => named.has(path) === ${Boolean(wanted)})${isOld ? '.map((test) => ({ test }))' : ''} });`;
    writeFileSync(join(FOLDER, basename(filter)), source);
    flags.push(`--filter=${join(FOLDER, basename(filter))}`, '--passWithNoTests=true');
  }
  argv.splice(2, 0, ...flags);
  // A coverage threshold, for one.
  startReport({ last: (write) => report(write, file), mayFailAlone: () => true });
}

function versionOfJest(): string {
  const manifest = createRequire(realpathSync(process.argv[1] ?? '')).resolve('jest-cli/package.json');
  return JSON.parse(readFileSync(manifest, 'utf8')).version;
}
