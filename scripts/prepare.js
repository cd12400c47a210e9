// npm's `prepare`: builds dist/, also in the temporary clone that npm makes to install from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Under --global, npm leaves out the clone's dev dependencies.
if (!existsSync('node_modules/esbuild')) {
  const flags = ['--global=false', '--location=project', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['ci', ...flags], { stdio: ['ignore', 'ignore', 'inherit'] });
}
await import('./build.js');
