// Listens to node:test in the process of each test file. Node's own events name the file that called `test()`, which may
// be a helper, and reach the parent process too late to tell an early exit or a hang.
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';
import type { NamedTest } from '../protocol.js';
import {
  atExit,
  entryMatching,
  fileFilter,
  leaveChildrenAlone,
  openReport,
  reportExit,
  startReport,
  titleOf,
} from './shared.js';

interface TestEvent {
  name: string;
  nesting: number;
  file?: string;
  entryFile?: string;
  message?: string;
  skip?: unknown;
  todo?: unknown;
  expectFailure?: unknown;
  details?: { type?: string; error?: { message?: string; failureType?: string; cause?: { message?: string } } };
}

type Listener = (type: string, event: TestEvent) => void;

/** How node:test tells of an error that no running test answers for. */
const STRAY_ERROR = /^(Error|Warning): .*(generated asynchronous activity|A resource generated)/;

const pathOf = (file = '') => (file.startsWith('file:') ? fileURLToPath(file) : file);
const isFile = ({ nesting, name, file }: TestEvent) => nesting === 0 && resolve(name ?? '') === pathOf(file);

/** node:test emits each event on one stream, as it happens. A second stream is a run that a test has started. */
function listen(listener: Listener): void {
  const emit = Readable.prototype.emit as (type: unknown, ...args: unknown[]) => boolean;
  let stream: unknown;
  Readable.prototype.emit = function (this: unknown, type: unknown, ...args: unknown[]) {
    if (typeof type === 'string' && type.startsWith('test:') && (this as object).constructor.name === 'TestsStream') {
      stream ??= this;
      if (stream === this) listener(type, args[0] as TestEvent);
    }
    return emit.call(this, type, ...args);
  };
}

/** The process that starts one more for each file. It gives the summary and the exit code. */
function reportAsParent(): Listener {
  let failed = 0;
  startReport({
    last: (write) => write({ event: 'end', failed: Math.min(failed, 1) }),
    mayFailAlone: () => process.execArgv.some((flag) => /^--test-coverage-(lines|branches|functions)/.test(flag)),
  });
  return (type, { todo }) => {
    if (type === 'test:fail' && todo === undefined) failed++;
  };
}

/** A process that runs tests. A child runs one file, whatever that loads. */
function reportTests(entry: string, { isChild }: { isChild: boolean }): Listener {
  leaveChildrenAlone();
  const write = openReport();
  const [titles, runningTitles]: [string[], string[]] = [[], []];
  const seen = { queued: 0, ended: 0, hasFailure: false, hasRunOutOfWork: false, endedItself: false };
  /** How many tests are under way at each depth. */
  const running: number[] = [];
  const named = (event: TestEvent, above: string[]): NamedTest => {
    const declaredIn = pathOf(event.file) || entry;
    const [suite, other] = isChild ? [entry, declaredIn] : [event.entryFile ?? declaredIn, entry];
    const name = !isChild && isFile(event) ? '' : titleOf([...above.slice(0, event.nesting), event.name]);
    return { suite, name, declaredIn: other === suite ? undefined : other };
  };
  const fail = (suite: string, message: string | undefined, event: 'failed' | 'unloadable' = 'failed') => {
    seen.hasFailure = true;
    write({ event, suite, name: '', message });
  };

  process.once('beforeExit', () => {
    seen.hasRunOutOfWork = true;
  });
  const { exit } = process;
  process.exit = (...args) => {
    const [, , caller = ''] = new Error().stack?.split('\n') ?? [];
    seen.endedItself = [entry, pathToFileURL(entry).href].some((name) => caller.includes(`${name}:`));
    return exit.apply(process, args);
  };
  atExit((code, crash) => {
    if (crash !== undefined || (code !== 0 && !seen.hasFailure))
      fail(entry, crash ?? `The process ended with exit ${code}.`, seen.queued === 0 ? 'unloadable' : 'failed');
    // A script with no `test()` is one test, unless other code makes it leave before its end.
    else if (seen.queued === 0)
      write({ event: seen.hasRunOutOfWork || seen.endedItself ? 'passed' : 'skipped', suite: entry, name: '' });
    if (seen.queued > seen.ended && !seen.hasRunOutOfWork)
      write({ event: 'gap', reason: `${entry} left the process before its tests had ended` });
    write({ event: 'end' });
    if (!isChild) reportExit(write, code);
  });

  return (type, event) => {
    const { name, nesting, details, skip, todo, expectFailure } = event;
    if (type === 'test:enqueue') seen.queued++;
    if (type === 'test:start') titles.splice(nesting, titles.length, name);
    if (type === 'test:dequeue') {
      runningTitles.splice(nesting, runningTitles.length, name);
      running[nesting] = (running[nesting] ?? 0) + 1;
      // Of tests that run side by side, any may be the one that hangs or leaves.
      const test = named(event, runningTitles);
      write({ event: 'began', key: 'latest', ...test, ...(running.some((count) => count > 1) && { name: '' }) });
    }
    if (type === 'test:complete') running[nesting] = Math.max(0, (running[nesting] ?? 0) - 1);
    if (type === 'test:complete' || type === 'test:pass' || type === 'test:fail')
      write({ event: 'ended', key: 'latest' });
    if (type === 'test:diagnostic' && STRAY_ERROR.test(event.message ?? '')) fail(entry, event.message);
    if (type !== 'test:pass' && type !== 'test:fail') return;
    seen.ended++;
    const test = named(event, titles);
    const { error } = details ?? {};
    const message = error?.cause?.message ?? error?.message;
    const hasFailed = type === 'test:fail';
    if (details?.type === 'suite') {
      if (hasFailed && error?.failureType !== 'subtestsFailed' && todo === undefined) fail(test.suite, message);
    } else if (hasFailed && todo === undefined && skip === undefined) {
      seen.hasFailure = true;
      write({ event: 'failed', ...test, message });
    } else if (skip === undefined && (hasFailed || expectFailure)) write({ event: 'expected-failure', ...test });
    else write({ event: skip === undefined && todo === undefined ? 'passed' : 'skipped', ...test });
  };
}

const entry = entryMatching(/./);
const flags = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`;
const sharesProcess = /-test-isolation[= ]none/.test(flags);
if (!isMainThread) {
  // A loader's thread runs no tests.
} else if (process.env.NODE_TEST_CONTEXT) {
  if (entry && !fileFilter()(entry)) process.exit(0);
  if (entry) listen(reportTests(entry, { isChild: true }));
} else if (process.execArgv.includes('--test') && !sharesProcess) listen(reportAsParent());
else {
  // Any script may turn out to run tests, or to start test files with `run()`.
  let listener: Listener | undefined;
  listen((type, event) => {
    listener ??= isFile(event) && !sharesProcess ? reportAsParent() : reportTests(entry ?? '', { isChild: false });
    listener(type, event);
  });
}
