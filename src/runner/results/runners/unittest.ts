import { delimiter } from 'node:path';
import { readEvents } from '../events.js';
import { passThroughTox, preloadIntoPython, standInFor, writeSettings } from '../helpers.js';
import type { Runner } from '../runner.js';

export const runner: Runner = {
  canNarrow: true,
  prepare(run) {
    const folder = preloadIntoPython(run, 'unittest_reporter.py', 'python');
    writeSettings(run);
    passThroughTox(run, [['PYTHONPATH', folder, delimiter]]);
    for (const program of ['python', 'python3']) standInFor(run, program, 'python.sh');
  },
  read: readEvents,
};
