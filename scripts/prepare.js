// npm's `prepare`: builds dist/, also in the temporary clone that npm makes to install from a git URL.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

function installInto(folder, ...flags) {
  const locally = ['--global=false', '--location=project', `--prefix=${folder}`, '--ignore-scripts', '--no-audit'];
  execFileSync('npm', ['ci', ...locally, ...flags], { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] });
}

/** Under --global, npm replaces the package's folder with a link to the clone, which it is about to delete. */
function undoGlobalLink() {
  const installed = join(process.env.npm_config_global_prefix ?? '/', 'lib/node_modules/plangate');
  if (!existsSync(installed) || realpathSync(installed) !== process.cwd()) return;
  unlinkSync(installed);
  mkdirSync(installed);
  for (const file of ['package.json', 'package-lock.json']) copyFileSync(file, join(installed, file));
  installInto(installed, '--include=prod', '--omit=dev');
}

const isTemporaryClone = process.env._PACOTE_NO_PREPARE_ !== undefined;
if (isTemporaryClone) undoGlobalLink();
// Under --global, npm also leaves out the dev dependencies.
if (!existsSync('node_modules/esbuild')) installInto(process.cwd(), '--include=dev');
await import('./build.js');
