import { delimiter, dirname } from 'node:path';
import { readEvents } from '../events.js';
import { placeHelper, standInFor, writeSettings } from '../helpers.js';
import type { Runner } from '../runner.js';

export const runner: Runner = {
  canNarrow: true,
  prepare(run) {
    const folder = dirname(placeHelper(run, 'unittest_reporter.py', 'python/sitecustomize.py'));
    writeSettings(run);
    run.env.PYTHONPATH = [run.env.PYTHONPATH, folder].filter(Boolean).join(delimiter);
    for (const program of ['python', 'python3']) standInFor(run, program, 'python.sh');
  },
  read: readEvents,
};
