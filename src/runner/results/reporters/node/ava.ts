// Listens to ava's run status. Its TAP names a test by a prefix that changes with the set of test files.

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  dropFlags,
  entryMatching,
  leaveChildrenAlone,
  leftOutFiles,
  narrowByArguments,
  startReport,
  type WriteEvent,
} from './shared.js';

interface StateChange {
  type: string;
  testFile?: string;
  title?: string;
  skip?: boolean;
  todo?: boolean;
  knownFailing?: boolean;
  err?: { message?: string; formattedDetails?: { label: string; formatted: string }[]; stack?: string };
}

const FILE_FAULTS = [
  'hook-failed',
  'uncaught-exception',
  'unhandled-rejection',
  'worker-failed',
  'process-exit',
  'missing-ava-import',
];

function listener(write: WriteEvent): (change: StateChange, failed?: number) => void {
  const pending = new Map<string, Set<string>>();

  const [loaded, broken] = [new Set<string>(), new Set<string>()];
  return ({ type, testFile: suite = '', title: name = '', skip, todo, knownFailing, err }, failed) => {
    const details = err?.formattedDetails?.map(({ label, formatted }) => `${label}\n${formatted}`) ?? [];
    const message = [err?.message, ...details].filter(Boolean).join('\n') || err?.stack || type;
    const unfinished = pending.get(suite) ?? new Set();
    pending.set(suite, unfinished);

    if (type === 'selected-test') loaded.add(suite);
    if (type === 'selected-test' && (skip || todo)) write({ event: 'skipped', suite, name });
    else if (type === 'selected-test') unfinished.add(name);
    if (type === 'test-passed' || type === 'test-failed') {
      unfinished.delete(name);
      write({
        event: type === 'test-failed' ? 'failed' : knownFailing ? 'expected-failure' : 'passed',
        suite,
        name,
        message,
      });
    }
    if (FILE_FAULTS.includes(type) && !broken.has(suite)) {
      broken.add(suite);
      write({
        event: loaded.has(suite) ? 'failed' : 'unloadable',
        suite,
        name: '',
        message: type === 'process-exit' ? 'The file called process.exit().' : message,
      });
    }
    if (['timeout', 'interrupt', 'internal-error'].includes(type))
      write({ event: 'gap', reason: `ava stopped: ${type}` });
    if (type !== 'end') return;
    for (const [file, names] of pending) {
      if (names.size === 0 || broken.has(file)) continue;
      write({ event: 'failed', suite: file, name: '', message: 'Its tests did not finish.' });
      write({ event: 'gap', reason: `ava did not finish ${file}` });
    }
    write({ event: 'end', failed });
  };
}

const entry = entryMatching(/\/ava\/entrypoints\/cli\.m?js$/);
if (entry) {
  leaveChildrenAlone();
  dropFlags(/^--fail-fast(=|$)/);
  // ava takes an exclusion only beside a pattern that includes.
  if (leftOutFiles().size > 0 && process.argv.slice(2).every((word) => word.startsWith('-'))) process.argv.push('**/*');
  narrowByArguments((file) => `!${file}`);
  process.argv.push('--no-fail-fast');
  const hear = listener(startReport());
  // This is loaded long before any test has run. If it fails, the report has no end.
  void import(pathToFileURL(join(entry, '../../lib/run-status.js')).href).then(({ default: { prototype } }) => {
    const { emitStateChange } = prototype;
    prototype.emitStateChange = function (change: StateChange) {
      hear(change, this.stats?.failedTests);
      return emitStateChange.call(this, change);
    };
  });
}
