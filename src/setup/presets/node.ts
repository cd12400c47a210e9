import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Install } from '../../core/generated/types.js';
import { dig, parseJsonText } from '../../core/input/document.js';
import { jsonIn, type Project } from '../project.js';
import { type Recogniser, TEST_SUPPORT } from './preset.js';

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
  bun: {
    lockfile: 'bun.lock',
    locked: 'bun install --frozen-lockfile --ignore-scripts',
    unlocked: 'bun install --no-save --ignore-scripts',
  },
} satisfies Record<string, NodeManager>;

/** From version 2 on, yarn has other flags. */
const NEWER_YARN: NodeManager = { lockfile: 'yarn.lock', locked: 'yarn install --immutable --mode=skip-build' };

/** From the lockfile, with install scripts off. `declared` is the manifest's `packageManager`. */
function nodeInstall({ files, filesAbove = [] }: Project, declared: string): { manager: string; install: Install } {
  const has = (name: string) => [...files, ...filesAbove].some((file) => file.replace(/^(\.\.\/)+/, '') === name);
  const others =
    has(NODE_MANAGERS.npm.lockfile) && !declared.startsWith('bun@')
      ? (['pnpm', 'yarn'] as const)
      : (['pnpm', 'yarn', 'bun'] as const);
  const manager =
    others.find((name) => declared.startsWith(`${name}@`)) ??
    others.find((name) => has(NODE_MANAGERS[name].lockfile)) ??
    'npm';
  const isNewerYarn = manager === 'yarn' && (has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(declared));
  const { lockfile, locked, unlocked = locked }: NodeManager = isNewerYarn ? NEWER_YARN : NODE_MANAGERS[manager];
  const names = ['package.json', lockfile, ...(manager === 'pnpm' ? ['pnpm-workspace.yaml'] : [])];
  return { manager, install: { files: [`**/{${names.join(',')}}`], run: [has(lockfile) ? locked : unlocked] } };
}

const RUNNER_SETTINGS = /^(package\.json|(jest|vitest|vite|ava)\.config\.\w+|\.mocharc\.\w+)$/;
const SETUP_KEY =
  /\b(setupFiles\w*|globalSetup|require|file)["']?\s*:\s*(\[[^\]]*\]|\S+)|--(?:require|import|file)[= ]+([^\s"]+)/g;

/** The files that a runner's settings or the test script have it load before the tests, whatever they are called. */
function setupFilesOf(project: Project): string[] {
  const { files, read } = project;
  const texts = files
    .filter((file) => RUNNER_SETTINGS.test(file))
    .map((file) => {
      if (file !== 'package.json') return read(file);
      const manifest = jsonIn(project, file);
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

const CHECK_SCRIPTS = [/^(type-?checks?|check[:-]types?|(lint|test):types?|tsc)$/, /^lint$/];

/** One script for types and one for lint, unless the test runs it anyway or it edits files. */
function checksOf(scripts: [string, unknown][]): string[] {
  const ofTest = scripts.flatMap(([name, text]) => (/^(pre|post)?test$/.test(name) ? `${text}`.split(/[\s"'&]+/) : []));
  const usable = scripts.filter(([name, text]) => !ofTest.includes(name) && !/--(fix|write|watch)\b/.test(`${text}`));
  return CHECK_SCRIPTS.flatMap((pattern) => usable.find(([name]) => pattern.test(name))?.[0] ?? []);
}

/** Whether one member of a workspace imports another whose entry point only a build makes. */
function needsBuild({ files, read }: Project): boolean {
  const members = files
    .filter((file) => file.endsWith('/package.json') && !/(^|\/)(_*fixtures?_*|examples?|templates?)\//.test(file))
    .map((file) => ({ folder: dirname(file), manifest: parseJsonText(read(file)).value }));
  const isUsed = (name: unknown) =>
    members.some(({ manifest }) => ['dependencies', 'devDependencies'].some((key) => dig(manifest, key, `${name}`)));
  return members.some(({ folder, manifest }) => {
    const entries = JSON.stringify([dig(manifest, 'exports'), dig(manifest, 'main')]);
    const output = /"(?:\.\/)?(dist|build|lib|out)\/[^"]*\.[cm]?js"/.exec(entries)?.[1];
    return output && isUsed(dig(manifest, 'name')) && !files.some((file) => file.startsWith(`${folder}/${output}/`));
  });
}

function testCommandOf(project: Project, manager: string, scripts: unknown, isWorkspace: boolean): string | undefined {
  const isTest = (script: unknown) => typeof script === 'string' && !script.includes('no test specified');
  const own = dig(scripts, 'test');
  const inMembers =
    isWorkspace &&
    project.files.some(
      (file) =>
        file.endsWith('/package.json') && isTest(dig(parseJsonText(project.read(file)).value, 'scripts', 'test')),
    );
  const test = isTest(own) ? `${manager} test` : inMembers ? IN_EVERY_MEMBER[manager] : undefined;
  const builds = /\b(build|turbo|nx|lerna)\b/.test(`${own} ${dig(scripts, 'pretest')}`);
  const buildsFirst = test && isWorkspace && dig(scripts, 'build') && !builds && needsBuild(project);
  return buildsFirst ? `sh -c "${manager} run build && ${test}"` : test;
}

/** npm can run the scripts of what yarn has installed, and yarn 1 stops at a member that has none. */
const IN_EVERY_MEMBER: Record<string, string> = {
  npm: 'npm test --workspaces --if-present',
  yarn: 'npm test --workspaces --if-present',
  pnpm: 'pnpm --recursive test',
};

/** Some projects commit what they compile, and their test script compiles it again. */
function committedOutput({ files, read }: Project): string[] | undefined {
  const settings = read('tsconfig.json');
  // Then tsc has not written the JavaScript in that folder.
  if (/^\s*"(emitDeclarationOnly|noEmit)"\s*:\s*true/m.test(settings)) return undefined;
  const folder = /^\s*"outDir"\s*:\s*"(?:\.\/)?(\w[\w/-]*?)\/?"/m.exec(settings)?.[1];
  const inside = files.filter((file) => file.startsWith(`${folder}/`));
  const holdsSource = inside.some((file) => /(?<!\.d)\.[cm]?tsx?$/.test(file));
  return folder && inside.length > 0 && !holdsSource ? [folder] : undefined;
}

export const node: Recogniser = (project) => {
  const { root, files } = project;
  const manifest = jsonIn(project, 'package.json');
  if (!manifest) return undefined;
  const { manager: installer, install } = nodeInstall(project, String(manifest.packageManager));
  // `bun test` is not the test script, but a runner of its own.
  const manager = installer === 'bun' ? 'npm' : installer;
  const isWorkspace = Boolean(manifest.workspaces) || files.includes('pnpm-workspace.yaml');
  const hasDependencies = isWorkspace || Boolean(manifest.dependencies ?? manifest.devDependencies);
  const isPlugAndPlay =
    existsSync(join(root, '.pnp.cjs')) ||
    (install.run[0] === NEWER_YARN.locked &&
      !project.filesAbove &&
      !/^nodeLinker: *['"]?(node-modules|pnpm)/m.test(project.read('.yarnrc.yml')));
  return {
    kind: 'node',
    name: `Node (${installer})`,
    install,
    generated: committedOutput(project),
    test: testCommandOf(project, manager, manifest.scripts, isWorkspace),
    checks: checksOf(Object.entries(manifest.scripts ?? {})).map((name) => `${manager} run ${name}`),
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
    excluded: [
      '**/{package,package-lock,tsconfig*}.json',
      '**/{yarn.lock,bun.lock,pnpm-*.yaml}',
      '**/*.{config,workspace}.*',
    ],
    ...(isPlugAndPlay ? { setup: ['yarn install --immutable'] } : {}),
    ...(((hasDependencies && !isPlugAndPlay) || existsSync(join(root, 'node_modules'))) && {
      link: ['**/node_modules'],
    }),
  };
};
