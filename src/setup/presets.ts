import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ContractFile } from '../core/generated/types.js';
import { dig } from '../core/input/document.js';
import { readJsonObject } from '../system/file-editor.js';
import { textIfPresent } from '../system/files.js';
import { nodeInstall, pythonInstall } from './installs.js';

export interface Project {
  root: string;
  files: string[];
  /** For a project below the repository's root: the files in the folders above it, as `../name`. */
  filesAbove?: string[];
}

export interface Preset extends Pick<ContractFile, 'link' | 'scratch' | 'setup' | 'network' | 'install'> {
  /** For a contract's name. */
  kind: string;
  name: string;
  /** Absent when the project has none to go by. */
  test?: string;
  testPaths: string[];
  /** Of source files. */
  extensions: string[];
  /** Manifests, lockfiles and runner settings: through these, a change could decide how it is tested. */
  excluded: string[];
}

/** Data, mocks and helpers: an edit there can hide broken code as well as an edit of a test can. */
export const TEST_SUPPORT =
  '**/{testdata,test-data,test_data,__fixtures__,__mocks__,testutil,testutils,test-utils,test_utils}/**';

type Recogniser = (project: Project) => Preset | undefined;

const RUNNER_SETTINGS = /^(package\.json|(jest|vitest|vite|ava)\.config\.\w+|\.mocharc\.\w+)$/;
const SETUP_KEY =
  /\b(setupFiles\w*|globalSetup|require|file)["']?\s*:\s*(\[[^\]]*\]|\S+)|--(?:require|import|file)[= ]+([^\s"]+)/g;

/** The files that a runner's settings or the test script have it load before the tests, whatever they are called. */
function setupFilesOf({ root, files }: Project): string[] {
  const texts = files
    .filter((file) => RUNNER_SETTINGS.test(file))
    .map((file) => {
      if (file !== 'package.json') return textIfPresent(join(root, file)) ?? '';
      const manifest = readJsonObject(join(root, file));
      return JSON.stringify([dig(manifest, 'scripts', 'test'), manifest?.jest, manifest?.mocha, manifest?.ava]);
    });
  const values = texts.flatMap((text) => [...text.matchAll(SETUP_KEY)].map((match) => match[2] ?? match[3] ?? ''));
  const named = new Set(
    values
      .flatMap((value) => value.replaceAll('<rootDir>', '.').match(/[\w./-]+/g) ?? [])
      .map((path) => path.replace(/^\.\//, '')),
  );
  return files.filter(
    (file) => /\.[cm]?[jt]sx?$/.test(file) && (named.has(file) || named.has(file.replace(/\.\w+$/, ''))),
  );
}

const node: Recogniser = (project) => {
  const { root } = project;
  const manifest = readJsonObject(join(root, 'package.json'));
  if (!manifest) return undefined;
  const { manager, install } = nodeInstall(project, String(manifest.packageManager));
  const script = dig(manifest, 'scripts', 'test');
  const hasDependencies = ['dependencies', 'devDependencies', 'workspaces'].some((key) => manifest[key]);
  return {
    kind: 'node',
    name: `Node (${manager})`,
    install,
    test: typeof script === 'string' && !script.includes('no test specified') ? `${manager} test` : undefined,
    testPaths: [
      ...setupFilesOf(project),
      '**/*.{test,spec,test-d,spec-d}.*',
      '**/*{_test,-test}.{js,mjs,cjs,ts,mts,cts}',
      'test.js',
      '**/{test,tests,__tests__,__snapshots__}/**',
      '**/{{jest,vitest,mocha,test,tests}{.,-}setup,setupTests,setup{-,.}{jest,vitest,test,tests}}.*',
      TEST_SUPPORT,
    ],
    extensions: ['js', 'mjs', 'cjs', 'jsx', 'ts', 'mts', 'cts', 'tsx', 'vue', 'svelte', 'css'],
    excluded: ['**/{package,package-lock,tsconfig*}.json', '**/{yarn.lock,pnpm-*.yaml}', '**/*.{config,workspace}.*'],
    ...(existsSync(join(root, '.pnp.cjs')) ? { setup: ['yarn install --immutable'] } : {}),
    ...((hasDependencies || existsSync(join(root, 'node_modules'))) && { link: ['**/node_modules'] }),
  };
};

const python: Recogniser = (project) => {
  const { root, files } = project;
  if (
    !files.some((file) => /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt)$|(^|\/)test_[^/]*\.py$/.test(file))
  )
    return undefined;
  const venv = ['.venv', 'venv'].find((folder) => existsSync(join(root, folder, 'pyvenv.cfg')));
  return {
    kind: 'python',
    name: 'Python',
    install: venv ? pythonInstall(project, venv) : undefined,
    test: `${venv ? `${venv}/bin/python` : 'python3'} -m pytest -q`,
    testPaths: ['**/{test,tests}/**', '**/{test_*,*_test,tests,conftest}.py', TEST_SUPPORT],
    extensions: ['py', 'pyi'],
    excluded: [
      '**/{conftest,setup,noxfile,pytest,sitecustomize}.py',
      '**/{pyproject.toml,setup.cfg,pytest.ini,tox.ini}',
    ],
    link: venv ? [venv] : undefined,
    scratch: ['**/__pycache__/**', '.pytest_cache/**'],
  };
};

const go: Recogniser = ({ root, files }) => {
  const manifest = textIfPresent(join(root, 'go.mod'));
  if (manifest === undefined) return undefined;
  const isVendored = existsSync(join(root, 'vendor'));
  return {
    kind: 'go',
    name: 'Go',
    install: isVendored ? undefined : { files: ['**/go.{mod,sum}'], run: ['go mod download'] },
    test: 'go test ./...',
    testPaths: ['**/*_test.go', TEST_SUPPORT],
    extensions: ['go'],
    link: isVendored && !files.includes('vendor/modules.txt') ? ['vendor'] : undefined,
    excluded: ['**/go.{mod,sum,work}'],
    setup: /^require\b/m.test(manifest) && !isVendored ? ['go mod download'] : undefined,
  };
};

const rust: Recogniser = ({ root, files }) => {
  if (!files.includes('Cargo.toml')) return undefined;
  const manifests = files.filter((file) => file.endsWith('Cargo.toml')).map((file) => textIfPresent(join(root, file)));
  return {
    kind: 'rust',
    name: 'Rust',
    install: {
      files: ['**/Cargo.{toml,lock}'],
      run: [`cargo fetch${files.includes('Cargo.lock') ? ' --locked' : ''}`],
    },
    test: 'cargo test --offline',
    testPaths: ['**/tests/**', TEST_SUPPORT],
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
        kind: 'cmake',
        name: 'CMake',
        test: 'ctest --build-and-test . build --build-generator "Unix Makefiles" --test-command ctest --output-on-failure --no-tests=error',
        testPaths: ['**/{test,tests}/**', '**/{test_*,*_test}.*', TEST_SUPPORT],
        extensions: ['c', 'cc', 'cpp', 'cxx', 'h', 'hh', 'hpp'],
        excluded: ['**/CMakeLists.txt', '**/*.cmake'],
        scratch: ['build'],
      }
    : undefined;

const JVM = {
  kind: 'jvm',
  testPaths: ['**/src/{test,testFixtures}/**', '**/testdata/**'],
  extensions: ['java', 'kt', 'groovy', 'scala'],
};

const maven: Recogniser = ({ files }) => {
  if (!files.includes('pom.xml')) return undefined;
  // The sandbox shows the user's ~/.m2/repository, which one ordinary run has filled.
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

/** Every kind of project that a folder is. */
export const presetsOf = (project: Project): Preset[] =>
  [node, python, go, rust, cmake, maven, gradle].flatMap((recogniser) => recogniser(project) ?? []);
