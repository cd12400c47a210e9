import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ContractFile } from '../core/generated/types.js';
import { dig } from '../core/input/document.js';
import { readJsonObject } from '../system/file-editor.js';
import { textIfPresent } from '../system/files.js';

export interface Project {
  root: string;
  files: string[];
}

export interface Preset extends Pick<ContractFile, 'link' | 'scratch' | 'setup'> {
  name: string;
  /** Absent when the project has none to go by. */
  test?: string;
  testPaths: string[];
  /** Of source files. */
  extensions: string[];
  /** Manifests, lockfiles and runner settings: through these, a change could decide how it is tested. */
  excluded: string[];
}

type Recogniser = (project: Project) => Preset | undefined;

const node: Recogniser = ({ root, files }) => {
  const manifest = readJsonObject(join(root, 'package.json'));
  if (!manifest) return undefined;
  const declared = /^(pnpm|yarn)@/.exec(String(manifest.packageManager))?.[1];
  const manager =
    declared ?? (files.includes('pnpm-lock.yaml') ? 'pnpm' : files.includes('yarn.lock') ? 'yarn' : 'npm');
  const script = dig(manifest, 'scripts', 'test');
  const hasDependencies = ['dependencies', 'devDependencies', 'workspaces'].some((key) => manifest[key]);
  return {
    name: `Node (${manager})`,
    test: typeof script === 'string' && !script.includes('no test specified') ? `${manager} test` : undefined,
    testPaths: ['**/*.{test,spec}.*', 'test.js', '**/{test,tests,__tests__,__snapshots__}/**'],
    extensions: ['js', 'mjs', 'cjs', 'jsx', 'ts', 'mts', 'cts', 'tsx', 'vue', 'svelte', 'css'],
    excluded: ['**/{package,package-lock,tsconfig*}.json', '**/{yarn.lock,pnpm-*.yaml}', '**/*.{config,workspace}.*'],
    ...(existsSync(join(root, '.pnp.cjs')) ? { setup: ['yarn install --immutable'] } : {}),
    ...((hasDependencies || existsSync(join(root, 'node_modules'))) && { link: ['**/node_modules'] }),
  };
};

const python: Recogniser = ({ root, files }) => {
  if (
    !files.some((file) => /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt)$|(^|\/)test_[^/]*\.py$/.test(file))
  )
    return undefined;
  const venv = ['.venv', 'venv'].find((folder) => existsSync(join(root, folder, 'pyvenv.cfg')));
  return {
    name: 'Python',
    test: `${venv ? `${venv}/bin/python` : 'python3'} -m pytest -q`,
    testPaths: ['**/{test,tests}/**', '**/{test_*,*_test}.py'],
    extensions: ['py', 'pyi'],
    excluded: [
      '**/{conftest,setup,noxfile,pytest,sitecustomize}.py',
      '**/{pyproject.toml,setup.cfg,pytest.ini,tox.ini}',
    ],
    link: venv ? [venv] : undefined,
    scratch: ['**/__pycache__/**', '.pytest_cache/**'],
  };
};

const go: Recogniser = ({ root }) => {
  const manifest = textIfPresent(join(root, 'go.mod'));
  if (manifest === undefined) return undefined;
  return {
    name: 'Go',
    test: 'go test ./...',
    testPaths: ['**/*_test.go', '**/testdata/**'],
    extensions: ['go'],
    excluded: ['**/go.{mod,sum,work}'],
    setup: /^require\b/m.test(manifest) && !existsSync(join(root, 'vendor')) ? ['go mod download'] : undefined,
  };
};

const rust: Recogniser = ({ root, files }) => {
  if (!files.includes('Cargo.toml')) return undefined;
  const manifests = files.filter((file) => file.endsWith('Cargo.toml')).map((file) => textIfPresent(join(root, file)));
  return {
    name: 'Rust',
    test: 'cargo test --offline',
    testPaths: ['**/tests/**'],
    extensions: ['rs'],
    excluded: ['**/Cargo.{toml,lock}', '**/build.rs'],
    // A library often has no lockfile in git, and cargo then writes one.
    scratch: ['target', 'Cargo.lock'],
    setup: manifests.some((text) => /dependencies(\.[\w-]+)?\]\s*\w/.test(text ?? '')) ? ['cargo fetch'] : undefined,
  };
};

const cmake: Recogniser = ({ files }) =>
  files.includes('CMakeLists.txt')
    ? {
        name: 'CMake',
        test: 'ctest --build-and-test . build --build-generator "Unix Makefiles" --test-command ctest --output-on-failure --no-tests=error',
        testPaths: ['**/{test,tests}/**', '**/{test_*,*_test}.*'],
        extensions: ['c', 'cc', 'cpp', 'cxx', 'h', 'hh', 'hpp'],
        excluded: ['**/CMakeLists.txt', '**/*.cmake'],
        scratch: ['build'],
      }
    : undefined;

/** In a mixed project, the kind that has a test command and the most source files. */
export function recognise(project: Project): Preset | undefined {
  const weight = ({ test, extensions }: Preset) =>
    test ? 1 + project.files.filter((file) => extensions.includes(file.replace(/.*\./, ''))).length : 0;
  const presets = [node, python, go, rust, cmake].flatMap((recogniser) => recogniser(project) ?? []);
  return presets.toSorted((a, b) => weight(b) - weight(a))[0];
}
