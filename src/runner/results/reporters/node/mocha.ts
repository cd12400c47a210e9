// Listens to mocha's runner. Mocha takes one reporter only, and that stays the project's.

import type { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { entryMatching, fileFilter, leaveChildrenAlone, startReport, titleOf, type WriteEvent } from './shared.js';

interface Runnable {
  type?: string;
  title: string;
  file?: string;
  parent?: Runnable;
  titlePath?(): string[];
  currentRetry?(): number;
}

interface Suite {
  tests: Runnable[];
  suites: Suite[];
  hasOnly?(): boolean;
  addTest(test: Runnable): void;
}

interface Mocha {
  files: string[];
  suite: Suite;
  bail(bail: boolean): void;
  run(done: unknown): EventEmitter;
  loadFilesAsync(options: unknown): Promise<void>;
}

type MochaModule = { prototype: Mocha; Test: new (title: string, body: () => void) => Runnable };

const FAILS_TO_LOAD = 'the file loads';

/** By itself, mocha gives up the whole run when one file fails to load. */
function loadEachFileAlone({ prototype, Test }: MochaModule): void {
  const { loadFilesAsync } = prototype;
  prototype.loadFilesAsync = async function (options) {
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.call(this, options).catch((error: unknown) => {
        this.suite.addTest(
          Object.assign(
            new Test(FAILS_TO_LOAD, () => {
              throw error;
            }),
            { file: resolve(file) },
          ),
        );
      });
    }
    this.files = files;
  };
}

/** Every file stays loaded, because one may set up what another needs. */
function narrow(suite: Suite, isWanted: (file: string) => boolean): void {
  suite.tests = suite.tests.filter(({ file = '' }) => isWanted(file));
  for (const inner of suite.suites) narrow(inner, isWanted);
}

function listen(runner: EventEmitter & { failures?: number }, write: WriteEvent): void {
  const named = (test: Runnable) => ({
    suite: test.file ?? test.parent?.file ?? '',
    name: test.type === 'hook' || test.title === FAILS_TO_LOAD ? '' : titleOf(test.titlePath?.() ?? [test.title]),
  });
  runner.on('test', (test: Runnable) => write({ event: 'began', ...named(test) }));
  runner.on('pass', (test: Runnable) =>
    write({ event: 'passed', ...named(test), isFlaky: Boolean(test.currentRetry?.()) }),
  );
  runner.on('pending', (test: Runnable) => write({ event: 'skipped', ...named(test) }));
  runner.on('fail', (test: Runnable & { ctx?: { currentTest?: Runnable } }, error?: Error) => {
    const message = error?.message ?? String(error);
    write({ event: test.title === FAILS_TO_LOAD ? 'unloadable' : 'failed', ...named(test), message });
    // A hook that fails before a test keeps that test from ending.
    const held = test.title.startsWith('"before each"') && test.ctx?.currentTest;
    if (held) write({ event: 'failed', ...named(held), message });
  });
  runner.on('end', () => write({ event: 'end', failed: runner.failures }));
}

const entry = entryMatching(/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.js|lib\/nodejs\/worker\.c?js)$/);
if (entry) {
  const library = entry.replace(/\/(bin|lib)\/(cli\/|nodejs\/)?[^/]+$/, '/lib/mocha');
  const mocha: MochaModule = createRequire(entry)(existsSync(`${library}.cjs`) ? `${library}.cjs` : `${library}.js`);
  const isWorker = entry.includes('/nodejs/worker.');
  const { run } = mocha.prototype;
  loadEachFileAlone(mocha);
  mocha.prototype.run = function (done) {
    // A worker runs one file after another. Otherwise, a second run is one that a test has started.
    if (!isWorker) mocha.prototype.run = run;
    narrow(this.suite, fileFilter());
    this.bail(false);
    const stopBailing = (suite: Suite): void => Object.assign(suite, { _bail: false }).suites.forEach(stopBailing);
    stopBailing(this.suite);
    if (isWorker || this.suite.suites.length + this.suite.tests.length > 0) leaveChildrenAlone();
    if (isWorker) return run.call(this, done);

    const write = startReport();
    if (this.suite.hasOnly?.()) write({ event: 'gap', reason: '`.only` leaves the other tests out' });
    const runner = run.call(this, done);
    listen(runner, write);
    return runner;
  };
}
