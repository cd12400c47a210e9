import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './scene.js';

const VERSIONS = {
  ava: ['ava@6.4.1'],
  '@commitlint': ['@commitlint/cli@19', '@commitlint/config-conventional@19'],
  jest: ['jest@30.5.2'],
  mocha: ['mocha@12.0.3'],
  pnpm: ['pnpm@9'],
  vitest: ['vitest@3.2.7', 'vite@6'],
  yarn: ['yarn@1'],
};

/** Installs each package once, outside the scene, and links it in. Copying it for every run would take most of the time. */
export function linkPackages(scene, ...names) {
  for (const name of names) {
    const folder = join(realpathSync(join(PROJECT, 'node_modules')), '.cache/test-packages', name);
    const modules = join(folder, 'node_modules');
    if (!existsSync(join(modules, '.package-lock.json'))) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, 'package.json'), '{}');
      execFileSync(
        'npm',
        ['install', '--no-audit', '--no-fund', '--ignore-scripts', '--prefer-offline', ...VERSIONS[name]],
        { cwd: folder, stdio: 'pipe' },
      );
    }
    mkdirSync(join(scene.dir, 'node_modules'), { recursive: true });
    symlinkSync(join(modules, name), join(scene.dir, 'node_modules', name));
    // A folder on PATH can be read in the sandbox.
    scene.env.PATH += `:${modules}/.bin:${modules}`;
  }
}
