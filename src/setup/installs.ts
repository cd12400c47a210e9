// How each kind of project installs its dependencies from its lockfile, with install scripts off.

import { join } from 'node:path';
import type { Install } from '../core/generated/types.js';
import { textIfPresent } from '../system/files.js';
import type { Project } from './presets.js';

interface NodeManager {
  lockfile: string;
  locked: string;
  /** For a project that keeps no lockfile in git. */
  unlocked?: string;
}

const NODE_MANAGERS = {
  npm: {
    lockfile: 'package-lock.json',
    locked: 'npm ci --ignore-scripts',
    unlocked: 'npm install --ignore-scripts --no-package-lock',
  },
  pnpm: {
    lockfile: 'pnpm-lock.yaml',
    locked: 'pnpm install --frozen-lockfile --ignore-scripts',
    unlocked: 'pnpm install --no-lockfile --ignore-scripts',
  },
  yarn: {
    lockfile: 'yarn.lock',
    locked: 'yarn install --frozen-lockfile --ignore-scripts',
    unlocked: 'yarn install --no-lockfile --ignore-scripts',
  },
} satisfies Record<string, NodeManager>;

/** From version 2 on, yarn has other flags. */
const NEWER_YARN: NodeManager = { lockfile: 'yarn.lock', locked: 'yarn install --immutable --mode=skip-build' };

/** `declared` is the manifest's `packageManager`. */
export function nodeInstall(
  { files, filesAbove = [] }: Project,
  declared: string,
): { manager: string; install: Install } {
  const has = (name: string) => [...files, ...filesAbove].some((file) => file.replace(/^(\.\.\/)+/, '') === name);
  const others = ['pnpm', 'yarn'] as const;
  const manager =
    others.find((name) => declared.startsWith(`${name}@`)) ??
    others.find((name) => has(NODE_MANAGERS[name].lockfile)) ??
    'npm';
  const isNewerYarn = manager === 'yarn' && (has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(declared));
  const { lockfile, locked, unlocked = locked }: NodeManager = isNewerYarn ? NEWER_YARN : NODE_MANAGERS[manager];
  const names = ['package.json', lockfile, ...(manager === 'pnpm' ? ['pnpm-workspace.yaml'] : [])];
  return { manager, install: { files: [`**/{${names.join(',')}}`], run: [has(lockfile) ? locked : unlocked] } };
}

/** Only wheels are taken, since building a source package runs its code. Undefined where gate knows no way. */
export function pythonInstall({ root, files }: Project, venv: string): Install | undefined {
  const pyproject = textIfPresent(join(root, 'pyproject.toml')) ?? '';
  const extra = /^\[project\.optional-dependencies\](?:\r?\n(?!\[).*)*?\r?\n(tests?|testing|dev) *=/m.exec(
    pyproject,
  )?.[1];
  if (files.includes('uv.lock') && venv === '.venv') {
    const sync = `uv sync --locked${extra ? ` --extra ${extra}` : ''}`;
    // Some versions of uv won't build even the project itself under --no-build. The second command adds only that.
    return { files: ['**/{pyproject.toml,uv.lock}'], run: [`${sync} --no-build --no-install-workspace`, sync] };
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
