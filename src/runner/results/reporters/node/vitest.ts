// Adds a reporter to vitest. Its own JSON calls an expected failure a pass, and has one file for several processes.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  dropFlags,
  entryMatching,
  FOLDER,
  leaveChildrenAlone,
  leftOutFiles,
  narrowByArguments,
  startReport,
  titleOf,
  type WriteEvent,
} from './shared.js';

interface Task {
  type: string;
  name: string;
  mode: string;
  filepath?: string;
  projectName?: string;
  fails?: boolean;
  tasks?: Task[];
  result?: { state: string; retryCount?: number; errors?: { message?: string }[] };
}

type StrayError = { message?: string; VITEST_TEST_PATH?: string };

let config: { coverage?: { enabled?: boolean }; dangerouslyIgnoreUnhandledErrors?: boolean } = {};

function report(write: WriteEvent, task: Task, file: { suite: string; isInline: boolean }, titles: string[]): void {
  const { mode, result, tasks } = task;
  const message = result?.errors?.[0]?.message;
  if (tasks) {
    const event = titles.length === 0 && tasks.length === 0 ? 'unloadable' : 'failed';
    if (result?.state === 'fail' && result.errors?.length) write({ event, ...file, name: '', message });
    for (const inner of tasks) report(write, inner, file, [...titles, inner.name]);
    return;
  }
  const test = { ...file, name: titleOf(titles) };
  const state = result?.state ?? mode;
  if (state === 'fail') write({ event: 'failed', ...test, message });
  else if (state === 'pass')
    write({ event: task.fails ? 'expected-failure' : 'passed', ...test, isFlaky: Boolean(result?.retryCount) });
  else if (state === 'skip' || state === 'todo') write({ event: 'skipped', ...test });
  else write({ event: 'gap', reason: `vitest did not finish ${file.suite}::${test.name}` });
}

function reporterWritingTo(write: WriteEvent) {
  let hasReported = false;
  const finish = (files: Task[], errors: StrayError[]) => {
    if (hasReported) return;
    hasReported = true;
    for (const file of files) {
      const suite = file.filepath ?? file.name;
      const isInline = existsSync(suite) && readFileSync(suite, 'utf8').includes('import.meta.vitest');
      report(write, file, { suite, isInline }, []);
    }
    const crash = errors.find(
      ({ message, VITEST_TEST_PATH: suite }) => !suite && /worker|channel closed/i.test(message ?? ''),
    );
    if (crash) write({ event: 'gap', reason: `a worker of vitest crashed: ${crash.message}` });
    // An unhandled rejection, say, belongs to no test.
    for (const { message, VITEST_TEST_PATH: suite = '' } of config.dangerouslyIgnoreUnhandledErrors ? [] : errors)
      write({ event: 'failed', suite, name: '', message });
    write({ event: 'end' });
  };
  return class {
    onInit = (vitest: { config: typeof config }) => {
      ({ config } = vitest);
    };
    /** Up to vitest 2. */
    onFinished = (files: Task[] = [], errors = []) => finish(files, errors);
    onTestRunEnd = (modules: { task: Task }[], errors = []) =>
      finish(
        modules.map(({ task }) => task),
        errors,
      );
  };
}

if (
  entryMatching(/\/vitest\/(vitest\.mjs|dist\/cli(-wrapper)?\.js)$/) &&
  !/^(list|bench|init|-v|--version)$/.test(process.argv[2] ?? '')
) {
  leaveChildrenAlone();
  dropFlags(/^--bail(=|$)/);
  const flags = [
    '--bail=0',
    ...(process.argv.some((word) => word.startsWith('--reporter')) ? [] : ['--reporter=default']),
  ];
  // vitest wants a file, so this one hands over what is made here. Vite loads none from outside the project but a package.
  const file = join(FOLDER, 'node_modules', `vitest-${process.pid}-${Date.now()}.mjs`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, 'export default globalThis.plangateReporter;\n');
  process.argv.push(...flags, `--reporter=${file}`);
  narrowByArguments((file) => `--exclude=${file}`);
  if (leftOutFiles().size > 0) process.argv.push('--passWithNoTests');
  Object.assign(globalThis, {
    plangateReporter: reporterWritingTo(startReport({ mayFailAlone: () => Boolean(config.coverage?.enabled) })),
  });
}
