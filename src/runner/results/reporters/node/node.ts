// Both a preload and a reporter for node:test. Node's own reporters name no file, and call an early exit a pass.

import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { entryMatching, FOLDER, leaveChildrenAlone, startReport, titleOf, wantedFiles } from './shared.js';

interface TestEvent {
  type: string;
  data: {
    name: string;
    nesting: number;
    file?: string;
    message?: string;
    skip?: unknown;
    todo?: unknown;
    details?: { type?: string; error?: { message?: string; failureType?: string; cause?: { message?: string } } };
  };
}

const markOfEarlyExit = (file: string) => join(FOLDER, `left-${createHash('sha256').update(file).digest('hex')}`);

function watchTestFile(file: string): void {
  leaveChildrenAlone();
  const mark = markOfEarlyExit(file);
  if (wantedFiles()?.includes(file) === false) {
    writeFileSync(mark, '');
    process.exit(0);
  }
  // Node runs out of work only if nothing has ended the process. This flag ends it on purpose, after the tests.
  if (process.execArgv.includes('--test-force-exit')) return;
  writeFileSync(mark, '');
  process.once('beforeExit', () => rmSync(mark, { force: true }));
}

/** `tsx --test` hands its arguments to Node, where a lone reporter is no longer alone and needs a destination. */
function completeLoneReporter(): void {
  const has = (flag: RegExp) => process.argv.some((word) => flag.test(word));
  if (has(/^--test-reporter(=|$)/) && !has(/^--test-reporter-destination/))
    process.argv.splice(2, 0, '--test-reporter-destination=stdout');
}

if (process.env.NODE_TEST_CONTEXT) {
  const file = entryMatching(/./);
  if (file) watchTestFile(file);
} else if (entryMatching(/\/tsx\/dist\/cli\.m?js$/)) completeLoneReporter();

export default async function* report(events: AsyncIterable<TestEvent>): AsyncIterable<string> {
  const write = startReport();
  const runsFiles = process.execArgv.includes('--test');
  if (!runsFiles) leaveChildrenAlone();
  const titles: string[] = [];
  const printed = new Map<string, string>();
  /** For each file, how many tests have been queued and have not ended. */
  const open = new Map<string, number>();
  const testFiles = new Set<string>();

  for await (const { type, data } of events) {
    const { name, nesting, details } = data;
    const suite = data.file?.startsWith('file:') ? fileURLToPath(data.file) : (data.file ?? '');
    const isFile = nesting === 0 && resolve(name ?? '') === suite;
    if (type === 'test:stderr' || type === 'test:stdout') {
      printed.set(resolve(suite), `${printed.get(resolve(suite)) ?? ''}${data.message}`.slice(0, 4000));
      yield data.message ?? '';
    }
    if (type === 'test:enqueue' && isFile) testFiles.add(suite);
    else if (type === 'test:enqueue') open.set(suite, (open.get(suite) ?? 0) + 1);
    if (type === 'test:start') titles.splice(nesting, titles.length, name);
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const { error } = details ?? {};
    const message = error?.cause?.message ?? error?.message;
    if (isFile) {
      const hasLeft = existsSync(markOfEarlyExit(suite));
      write({
        event: error ? 'failed' : hasLeft ? 'skipped' : 'passed',
        suite,
        name: '',
        message: printed.get(suite) ?? message,
      });
      continue;
    }
    open.set(suite, (open.get(suite) ?? 0) - 1);
    if (details?.type === 'suite') {
      if (error && error.failureType !== 'subtestsFailed' && !data.todo)
        write({ event: 'failed', suite, name: '', message });
      continue;
    }
    const event =
      data.skip !== undefined || data.todo !== undefined ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
    write({ event, suite, name: titleOf([...titles.slice(0, nesting), name]), message });
  }
  for (const file of testFiles) {
    const isCutShort = (open.get(file) ?? 0) > 0 && existsSync(markOfEarlyExit(file));
    if (isCutShort) write({ event: 'gap', reason: `${file} left the process before its tests had ended` });
  }
  write({ event: 'end' });
}
