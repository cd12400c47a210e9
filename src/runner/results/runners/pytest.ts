import { copyFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellWord } from '../../../core/text.js';
import { assetPath } from '../../../system/package.js';
import { readEvents } from '../events.js';
import { passThroughTox, writeSettings } from '../helpers.js';
import type { Runner } from '../runner.js';

/**
 * The plugin is a conftest.py in the folder above the checkout, which `--confcutdir` lets pytest find.
 * One that had to be imported would be lost on a script that sets PYTHONPATH.
 */
export const runner: Runner = {
  canNarrow: true,
  prepare(run) {
    const above = dirname(run.checkout.path);
    const plugin = join(run.checkout.onHost.above, 'conftest.py');
    rmSync(plugin, { force: true });
    copyFileSync(assetPath('pytest_reporter.py'), plugin);
    run.readable.push(join(above, 'conftest.py'));
    writeSettings(run);
    const option = shellWord(`--confcutdir=${above}`);
    run.env.PYTEST_ADDOPTS = [run.env.PYTEST_ADDOPTS, option].filter(Boolean).join(' ');
    run.env.PLANGATE_REPORTS = run.folder;
    passThroughTox(run, [
      ['PYTEST_ADDOPTS', option, ' '],
      ['PLANGATE_REPORTS', run.folder, ''],
    ]);
  },
  read: readEvents,
};
