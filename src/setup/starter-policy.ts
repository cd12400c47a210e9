import { existsSync } from 'node:fs';
import { isAbsolute, join, normalize, relative } from 'node:path';
import { refusal } from '../core/findings.js';
import type { Approver, ContractFile, PolicyFile, SignerEntry } from '../core/generated/types.js';
import { ancestorsOf } from '../core/plan/paths.js';
import { coveredPaths, matchingNames } from '../core/policy/globs.js';
import { isInside } from '../system/files.js';
import type { Preset, Project } from './presets.js';
import { resultsFor } from './runners.js';

export interface Wishes {
  paths: string[];
  tests: string[];
}

const PROSE = ['md', 'mdx', 'rst'];
const NOT_FOR_AGENTS = /^(\.|(scripts|ci|vendor|third_party|node_modules|venv|build|dist|target|__pycache__)$)/;
const AGENT_INSTRUCTIONS = '**/{AGENTS,CLAUDE,GEMINI}.md';
const USUAL_TEST_PATHS = ['**/{test,tests,spec}/**'];

export function starterContracts(
  project: Project,
  preset: Preset | undefined,
  wishes: Wishes,
): Record<string, ContractFile> {
  const tests = wishes.tests.length > 0 ? wishes.tests : [preset?.test ?? []].flat();
  if (tests.length === 0) {
    throw refusal(
      'usage',
      preset ? `this ${preset.name} project has no test script` : 'this is no kind of project that gate knows',
      {
        hint: 'name the command that runs the tests: `gate init --test "make test"`.',
      },
    );
  }
  const results = resultsFor(project, tests);
  const { link, scratch, setup, network, testPaths = USUAL_TEST_PATHS } = preset ?? {};
  const shared: ContractFile = {
    paths: wishes.paths.length > 0 ? wishes.paths : derivedPaths(project, preset, testPaths),
    tests,
    ...(results && { results, retiring: 'review' }),
    maxFiles: 10,
    maxContentLength: 40_000,
    edits: ['content', 'replace', 'delete', 'open'],
    link,
    scratch,
    setup,
    network,
  };
  return { default: { ...shared, testPaths }, refactor: { ...shared, testPaths, failFirst: false, frozen: testPaths } };
}

export function starterPolicy(
  project: Project,
  contracts: Record<string, ContractFile>,
  signer: SignerEntry,
  tools: PolicyFile['tools'],
  approvers: Approver[],
): PolicyFile {
  // The file is committed, so it may name only what every clone has.
  const local = './node_modules/plangate';
  const $schema = existsSync(join(project.root, local)) ? `${local}/schemas/policy.schema.json` : undefined;
  return { $schema, version: 1, signers: [signer], ...(approvers.length > 0 && { approvers }), contracts, tools };
}

/** What `--paths` means. In `paths` a folder's name matches nothing inside it, but that is what anyone means by one. */
export function pathsGlobFor({ root, files }: Project, given: string): string {
  if (given.startsWith('!')) return given;
  const glob = normalize(isAbsolute(given) && isInside(root, given) ? relative(root, given) : given).replace(/\/$/, '');
  if (glob === '.') return '**';
  const name = glob.slice(glob.lastIndexOf('/') + 1);
  if (/[*?]/.test(name) && !given.endsWith('/')) return glob;
  const matches = matchingNames([glob]);
  const isFolder = given.endsWith('/') || files.some((file) => ancestorsOf(file).some(matches));
  return isFolder || (!files.some(matches) && !name.includes('.')) ? `${glob}/**` : glob;
}

/** The top-level folders that hold code, tests or docs, and such files at the root. */
function derivedPaths({ files }: Project, preset: Preset | undefined, testPaths: string[]): string[] {
  const extensionOf = (file: string) => /[^/]\.(\w+)$/.exec(file)?.[1] ?? '';
  const isTest = coveredPaths(testPaths);
  const isExcluded = coveredPaths(preset?.excluded ?? []);
  const isWanted = (file: string) =>
    preset
      ? [...preset.extensions, ...PROSE].includes(extensionOf(file)) || isTest(file)
      : file.includes('/') || PROSE.includes(extensionOf(file));
  const wanted = files.filter(
    (file) => !NOT_FOR_AGENTS.test(file.split('/')[0] ?? '') && isWanted(file) && !isExcluded(file),
  );

  const folders = new Set(wanted.flatMap((file) => /^([^/]+)\//.exec(file)?.[1] ?? []));
  const atRoot = new Set(wanted.flatMap((file) => (file.includes('/') ? [] : extensionOf(file) || [])));
  if (!wanted.some((file) => !PROSE.includes(extensionOf(file)) && !isTest(file))) folders.add('src');
  if (!wanted.some(isTest)) folders.add('tests');
  return [
    ...[...folders].sort().map((folder) => `${folder.replace(/[!*?()[\]{}+@|\\]/g, '\\$&')}/**`),
    ...[...atRoot].sort().map((extension) => `*.${extension}`),
    ...[...(preset?.excluded ?? []), AGENT_INSTRUCTIONS].map((glob) => `!${glob}`),
  ];
}
