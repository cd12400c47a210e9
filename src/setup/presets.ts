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

export interface Preset extends Pick<ContractFile, 'link' | 'scratch' | 'setup' | 'network'> {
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

const JVM = { testPaths: ['**/src/test/**'], extensions: ['java', 'kt', 'groovy', 'scala'] };

const maven: Recogniser = ({ files }) => {
  if (!files.includes('pom.xml')) return undefined;
  // The sandbox lends the user's ~/.m2/repository, which one ordinary run has filled.
  return {
    ...JVM,
    name: 'Maven',
    test: 'mvn --batch-mode --offline test',
    excluded: ['**/pom.xml'],
    scratch: ['**/target'],
  };
};

const gradle: Recogniser = ({ files }) => {
  if (!files.some((file) => /^(build|settings)\.gradle(\.kts)?$/.test(file))) return undefined;
  return {
    ...JVM,
    name: 'Gradle',
    test: `${files.includes('gradlew') ? './gradlew' : 'gradle'} test`,
    excluded: ['**/*.gradle{,.kts}', '**/gradle.properties', 'gradle', 'buildSrc'],
    scratch: ['**/build', '**/.gradle', '**/.kotlin'],
    // Gradle fetches itself and its dependencies while it builds, into a cache that it must be able to write.
    network: true,
  };
};

/** In a mixed project, the kind that has a test command and the most source files. */
export function recognise(project: Project): Preset | undefined {
  const weight = ({ test, extensions }: Preset) =>
    test ? 1 + project.files.filter((file) => extensions.includes(file.replace(/.*\./, ''))).length : 0;
  const presets = [node, python, go, rust, cmake, maven, gradle].flatMap((recogniser) => recogniser(project) ?? []);
  return presets.toSorted((a, b) => weight(b) - weight(a))[0];
}
