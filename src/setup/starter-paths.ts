import { isAbsolute, normalize, relative } from 'node:path';
import { ancestorsOf } from '../core/plan/paths.js';
import { coveredPaths, matchingNames } from '../core/policy/globs.js';
import { isInside } from '../system/files.js';
import type { Preset } from './presets/preset.js';
import type { Project } from './project.js';

const PROSE = ['md', 'mdx', 'rst'];
const FOLDERS_FOR_PEOPLE = [
  'scripts',
  'ci',
  'vendor',
  'third_party',
  'node_modules',
  'venv',
  'build',
  'dist',
  'target',
];
const AGENT_INSTRUCTIONS = '**/{AGENTS,CLAUDE,GEMINI}.md';

/** What changes a database, and what tells a linter what to let through. */
const FOR_REVIEW = [
  '**/{migrations,alembic,db/migrate,db/migration,db/changelog}/**',
  '**/{ruff.toml,mypy.ini,pylintrc,pyrightconfig.json,biome.json,biome.jsonc,tslint.json,clippy.toml,rustfmt.toml}',
];

/** Changelog fragments, where the project keeps such a folder. */
const FRAGMENTS = [
  '.changeset/*.md',
  ...[
    '.changes',
    '.changelog',
    'changelog.d',
    'changelog',
    'changelogs',
    'changes',
    'newsfragments',
    'news',
    'releasenotes',
  ].map((folder) => `${folder}/**`),
];
const EDITOR_SETTINGS = ['.editorconfig', '.vscode/{settings,extensions}.json'];

export const asGlob = (name: string) => name.replace(/[!*?()[\]{}+@|,\\]/g, '\\$&');

const oneOf = (names: string[]) => (names.length === 1 ? `${names[0]}` : `{${names.join(',')}}`);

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

/** They belong to the only project, even if that lies in a folder. */
export const DOCUMENTS_AT_ROOT = [`*.${oneOf(PROSE)}`, `docs/**/*.${oneOf(PROSE)}`];

/** The top-level folders that hold code, tests or docs, and such files at the root or in a later folder. */
export function derivedPaths({ files }: Project, preset: Preset | undefined, testPaths: string[]): string[] {
  const extensionOf = (file: string) => /[^/]\.(\w+)$/.exec(file)?.[1] ?? '';
  const isTest = coveredPaths(testPaths);
  const isExcluded = coveredPaths(preset?.excluded ?? []);
  const isWanted = (file: string) =>
    preset
      ? [...preset.extensions, ...PROSE].includes(extensionOf(file)) || isTest(file)
      : file.includes('/') || PROSE.includes(extensionOf(file));
  const isForAgents = (top = '') => !/^(\.|__pycache__$)/.test(top) && !FOLDERS_FOR_PEOPLE.includes(top);
  const wanted = files.filter((file) => isForAgents(file.split('/')[0]) && isWanted(file) && !isExcluded(file));

  const folders = new Set(['docs', ...wanted.flatMap((file) => /^([^/]+)\//.exec(file)?.[1] ?? [])]);
  const atRoot = new Set(['md', ...wanted.flatMap((file) => (file.includes('/') ? [] : extensionOf(file) || []))]);
  if (!wanted.some((file) => !PROSE.includes(extensionOf(file)) && !isTest(file))) folders.add('src');
  if (!wanted.some(isTest)) folders.add('tests');
  return [
    `${oneOf([...folders].sort().map(asGlob))}/**`,
    `*.${oneOf([...atRoot].sort())}`,
    ...FRAGMENTS.filter((glob) => files.some((file) => file.startsWith(glob.replace(/\*.*/, '')))),
    ...EDITOR_SETTINGS,
    // A project grows folders, and their code should not wait for a person for ever after.
    ...(preset ? [`*/**/*.${oneOf([...preset.extensions, ...PROSE])}`, `!${oneOf(FOLDERS_FOR_PEOPLE)}/**`] : []),
    ...[...(preset?.excluded ?? []), AGENT_INSTRUCTIONS, ...FOR_REVIEW].map((glob) => `!${glob}`),
  ];
}
