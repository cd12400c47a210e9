import { readEvents } from '../events.js';
import { preloadIntoNode } from '../helpers.js';
import type { Runner } from '../runner.js';

export const runner: Runner = { canNarrow: true, prepare: (run) => preloadIntoNode(run, 'node.cjs'), read: readEvents };
