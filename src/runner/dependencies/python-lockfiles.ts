// Whether a virtual environment holds what a tree's lockfile says.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { dig } from '../../core/input/document.js';
import { parseToml } from '../../core/input/toml.js';
import { ifPresent } from '../../system/files.js';

type Installed = Map<string, string>;

const plain = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '-');
/** `1.2` and `1.2.0` are one version. */
const release = (version: string) => version.replace(/\+.*/, '').replace(/(\.0)+$/, '');

/** The version of each package, by its name. */
export function packagesIn(venv: string): Installed {
  const inside = (...path: string[]) => ifPresent(() => readdirSync(join(venv, ...path))) ?? [];
  const names = inside('lib').flatMap((python) => inside('lib', python, 'site-packages'));
  return new Map(
    names.flatMap((name) => {
      const [, project, version = ''] = /^(.+?)-(\d[^-]*)\.dist-info$/.exec(name) ?? [];
      return project ? [[plain(project), release(version)]] : [];
    }),
  );
}

const order = (a: string, b: string) => release(a).localeCompare(release(b), 'en', { numeric: true });

const MEETS: Record<string, (difference: number) => boolean> = {
  '==': (difference) => difference === 0,
  '>=': (difference) => difference >= 0,
  '~=': (difference) => difference >= 0,
  '>': (difference) => difference > 0,
  '<=': (difference) => difference <= 0,
  '<': (difference) => difference < 0,
};

/** A line with a marker is for some machines only, so its package may be absent, or meet another line. */
function unmet(lines: unknown, installed: Installed): string | undefined {
  const met = new Map<string, boolean>();
  for (const line of Array.isArray(lines) ? lines : []) {
    const [, name, bounds = '', marker] =
      /^([a-z\d][\w.-]*)(?:\[.*?\])?\s*((?:[<>=~!(][^;#]*)?)(;)?(?:\s|$|(?<=;))/i.exec(`${line}`.trim()) ?? [];
    if (!name) continue;
    const version = installed.get(plain(name));
    const fits = [...bounds.matchAll(/([<>=~]=|[<>])\s*([\d.]+)(?![\w.*])/g)].every(([, operator = '', bound = '']) =>
      MEETS[operator]?.(order(version ?? '', bound)),
    );
    met.set(name, Boolean(met.get(name)) || (version === undefined ? marker !== undefined : fits));
  }
  return [...met].find(([, isMet]) => !isMet)?.[0];
}

/** Names one package that is not installed as this file says. A lockfile also lists what no test needs. */
export function pythonMisfit(file: string, text: string, installed: Installed): string | undefined {
  if (file === 'pyproject.toml') return unmet(dig(parseToml(text), 'project', 'dependencies'), installed);
  if (file.endsWith('.txt')) return unmet(text.split('\n'), installed);
  const entries = [...text.matchAll(/^name = "(.+)"\r?\nversion = "(.+)"(?!\r?\nsource = \{ (editable|virtual))/gm)];
  const locked = new Set(entries.map(([, name = '', version = '']) => `${plain(name)} ${release(version)}`));
  return entries
    .map(([, name = '']) => plain(name))
    .find((name) => installed.has(name) && !locked.has(`${name} ${installed.get(name)}`));
}

export const PYTHON_LOCKFILES = [
  'uv.lock',
  'poetry.lock',
  'pdm.lock',
  'pyproject.toml',
  'requirements.txt',
  'requirements-dev.txt',
  'requirements-test.txt',
  ...['base', 'common', 'dev', 'local', 'test', 'tests'].map((name) => `requirements/${name}.txt`),
];
