import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './scene.js';

const VERSIONS = {
  ava: ['ava@6.4.1'],
  ava8: ['ava@8.6.0'],
  jest29: ['jest@29.7.0'],
  vitest5: ['vitest@5.1.2'],
  '@commitlint': ['@commitlint/cli@19', '@commitlint/config-conventional@19'],
  jest: ['jest@30.5.2'],
  mocha: ['mocha@12.0.3'],
  pnpm: ['pnpm@9'],
  vitest: ['vitest@3.2.7', 'vite@6'],
  yarn: ['yarn@1'],
};

const AGENTS = {
  claude: '@anthropic-ai/claude-code@2.1.358',
  codex: '@openai/codex@0.177.3',
  gemini: '@google/gemini-cli@0.72.0',
  opencode: 'opencode-ai@1.19.5',
};

/** Installs once, outside any scene. Gives the node_modules folder. */
function installed(name, packages) {
  const folder = join(realpathSync(join(PROJECT, 'node_modules')), '.cache/test-packages', name);
  if (!existsSync(join(folder, 'node_modules/.package-lock.json'))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{}');
    const flags = ['--no-audit', '--no-fund', '--ignore-scripts', '--prefer-offline'];
    execFileSync('npm', ['install', ...flags, ...packages], { cwd: folder, stdio: 'pipe' });
  }
  return join(folder, 'node_modules');
}

/** Two of them have an install script that only picks the binary for this machine. */
export function agentProgram(name) {
  const binaries = {
    claude: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    opencode: `opencode-linux-${process.arch}/bin/opencode`,
  };
  return join(installed(name, [AGENTS[name]]), binaries[name] ?? `.bin/${name}`);
}

/** Links packages in. Copying them for every run would take most of the time. */
export function linkPackages(scene, ...names) {
  for (const name of names) {
    const modules = installed(name, VERSIONS[name]);
    mkdirSync(join(scene.dir, 'node_modules'), { recursive: true });
    const own = name.replace(/\d+$/, '');
    symlinkSync(join(modules, own), join(scene.dir, 'node_modules', own));
    // A folder on PATH can be read in the sandbox.
    scene.env.PATH += `:${modules}/.bin:${modules}`;
  }
}
