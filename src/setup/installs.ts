// How each kind of project installs its dependencies from its lockfile, with install scripts off.

import { join } from 'node:path';
import type { Install } from '../core/generated/types.js';
import { textIfPresent } from '../system/files.js';
import type { Project } from './presets.js';

export function nodeInstall(
  { files, filesAbove = [] }: Project,
  declared: string,
): { manager: string; install: Install } {
  const has = (name: string) => [...files, ...filesAbove].some((file) => file.replace(/^(\.\.\/)+/, '') === name);
  const manager =
    /^(pnpm|yarn)@/.exec(declared)?.[1] ?? (has('pnpm-lock.yaml') ? 'pnpm' : has('yarn.lock') ? 'yarn' : 'npm');
  const [lockfile, locked, unlocked] =
    manager === 'npm'
      ? ['package-lock.json', 'npm ci --ignore-scripts', 'npm install --ignore-scripts --no-package-lock']
      : manager === 'pnpm'
        ? ['pnpm-lock.yaml', ...withAndWithoutLockfile('pnpm')]
        : has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(declared)
          ? ['yarn.lock', 'yarn install --immutable --mode=skip-build']
          : ['yarn.lock', ...withAndWithoutLockfile('yarn')];
  const names = ['package.json', lockfile, ...(manager === 'pnpm' ? ['pnpm-workspace.yaml'] : [])];
  const run = (has(`${lockfile}`) ? locked : unlocked) ?? `${locked}`;
  return { manager, install: { files: [`**/{${names.join(',')}}`], run: [run] } };
}

const withAndWithoutLockfile = (manager: string) =>
  ['--frozen-lockfile', '--no-lockfile'].map((flag) => `${manager} install ${flag} --ignore-scripts`);

/** Only wheels are taken, since building a source package runs its code. Undefined where gate knows no way. */
export function pythonInstall({ root, files }: Project, venv: string): Install | undefined {
  const pyproject = textIfPresent(join(root, 'pyproject.toml')) ?? '';
  const extra = /^\[project\.optional-dependencies\](?:\r?\n(?!\[).*)*?\r?\n(tests?|testing|dev) *=/m.exec(
    pyproject,
  )?.[1];
  if (files.includes('uv.lock') && venv === '.venv') {
    return {
      files: ['**/{pyproject.toml,uv.lock}'],
      run: [`uv sync --locked --no-build${extra ? ` --extra ${extra}` : ''}`],
    };
  }
  if (files.some((file) => /^(poetry|pdm|uv|Pipfile)\.lock$/.test(file))) return undefined;

  const lists = files.filter(
    (file) => /^([\w.-]*requirements[\w.-]*|requirements\/[\w.-]+)\.txt$/.test(file) && !/doc|lint/.test(file),
  );
  const isPackage = /^\[project\]/m.test(pyproject) || files.includes('setup.py');
  if (lists.length === 0 && !isPackage) return undefined;
  const wanted = [
    ...lists.map((list) => `-r ${list}`),
    ...(isPackage ? [`-e .${extra ? `[${extra}]` : ''}`] : []),
    'pytest',
  ];
  return {
    files: [...lists, ...(isPackage ? ['{pyproject.toml,setup.py,setup.cfg}'] : [])],
    run: [`python3 -m venv ${venv}`, `${venv}/bin/python -m pip install --only-binary :all: ${wanted.join(' ')}`],
  };
}
