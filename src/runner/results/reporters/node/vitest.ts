// Adds a reporter to vitest. Its own JSON calls an expected failure a pass, and has one file for several processes.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  dropFlags,
  entryMatching,
  FOLDER,
  leaveChildrenAlone,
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
  result?: { state: string; errors?: { message?: string }[] };
}

function report(write: WriteEvent, task: Task, suite: string, titles: string[]): void {
  const { mode, result, tasks } = task;
  const message = result?.errors?.[0]?.message;
  if (tasks) {
    if (result?.state === 'fail' && result.errors?.length) write({ event: 'failed', suite, name: '', message });
    for (const inner of tasks) report(write, inner, suite, [...titles, inner.name]);
    return;
  }
  const name = titleOf(titles);
  const state = result?.state ?? mode;
  if (state === 'fail') write({ event: 'failed', suite, name, message });
  else if (state === 'pass') write({ event: task.fails ? 'skipped' : 'passed', suite, name });
  else if (state === 'skip' || state === 'todo') write({ event: 'skipped', suite, name });
  else write({ event: 'gap', reason: `vitest did not finish ${suite}::${name}` });
}

function reporterWritingTo(write: WriteEvent) {
  let hasReported = false;
  const finish = (files: Task[], errors: { message?: string }[]) => {
    if (hasReported) return;
    hasReported = true;
    for (const file of files) report(write, file, file.filepath ?? file.name, []);
    const crash = errors.find(({ message }) => /worker|channel closed/i.test(message ?? ''));
    if (crash) write({ event: 'gap', reason: `a worker of vitest crashed: ${crash.message}` });
    write({ event: 'end' });
  };
  return class {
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
  entryMatching(/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/) &&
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
  narrowByArguments();
  Object.assign(globalThis, { plangateReporter: reporterWritingTo(startReport()) });
}
