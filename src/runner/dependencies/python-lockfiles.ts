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

/** A line with a marker is for some machines only. */
function unmet(lines: unknown, installed: Installed): string | undefined {
  for (const line of Array.isArray(lines) ? lines : []) {
    const [, name, pin] =
      /^([a-z\d][\w.-]*)(?:\[.*?\])?\s*(?:==\s*([\w.]+)(?![\w.*])|[<>=~!(]|$|\s#)/i.exec(`${line}`.trim()) ?? [];
    const version = name && installed.get(plain(name));
    if (name && !`${line}`.includes(';') && (!version || (pin && version !== release(pin)))) return name;
  }
  return undefined;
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
];
