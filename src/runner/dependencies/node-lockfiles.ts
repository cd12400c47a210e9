// Whether a node_modules folder holds what a tree's lockfile says.
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import validRange from 'semver/ranges/valid.js';
import { dig, isRecord } from '../../core/input/document.js';
import { ancestorsOf } from '../../core/plan/paths.js';
import { ifPresent, textIfPresent } from '../../system/files.js';

/** Names one package that is not installed as this file says. `folder` is the file's place in the user's checkout. */
export type Misfit = (text: string, folder: string) => string | undefined;

/** These files are too large for the parser that plans go through. */
function jsonOf(text = ''): unknown {
  try {
    return JSON.parse(text.replace(/^\ufeff/, ''));
  } catch {
    return undefined;
  }
}

const entriesOf = (value: unknown) => Object.entries(isRecord(value) ? value : {});
const versionAt = (folder: string) => dig(jsonOf(textIfPresent(join(folder, 'package.json'))), 'version');

/** Those at the top, but for what the user has linked there. */
function installedIn(folder: string): string[] {
  const inside = (path: string) => ifPresent(() => readdirSync(join(folder, 'node_modules', path))) ?? [];
  return inside('')
    .flatMap((name) => (name.startsWith('@') ? inside(name).map((inner) => `${name}/${inner}`) : name))
    .filter((name) => !name.startsWith('.') && lstatSync(join(folder, 'node_modules', name)).isDirectory());
}

const npm: Misfit = (text, folder) => {
  const packages = dig(jsonOf(text), 'packages');
  if (!packages) return undefined;
  const wrong = entriesOf(packages).find(([path, entry]) => {
    if (!path.includes('node_modules/') || dig(entry, 'link')) return false;
    const version = versionAt(join(folder, path));
    const mayLack = ['optional', 'devOptional', 'peer', 'extraneous'].some((flag) => dig(entry, flag));
    return version === undefined ? !mayLack : version !== (dig(entry, 'version') ?? version);
  });
  return (
    wrong?.[0].replace(/.*node_modules\//, '') ??
    installedIn(folder).find(
      (name) => !dig(packages, `node_modules/${name}`) && versionAt(join(folder, 'node_modules', name)),
    )
  );
};

/** pnpm keeps a copy of the lockfile that it installed, less the packages for other systems. */
const pnpm: Misfit = (text, folder) => {
  const linesOf = (lock: string) => (lock.split(/^---\r?$/m).at(-1) ?? '').split(/\r?\n/);
  const [wanted, installed] = [
    linesOf(text),
    linesOf(textIfPresent(join(folder, 'node_modules/.pnpm/lock.yaml')) ?? ''),
  ];
  const isWanted = new Set(wanted);
  const surplus = installed.find((line) => /^ {2}\S+@\S+:/.test(line) && !isWanted.has(line));
  const direct = (lines: string[]) =>
    lines.flatMap((line, at) => (/^ +version: /.test(line) ? `${lines[at - 2]}${line}` : []));
  const present = new Set(direct(installed));
  const lacking = direct(wanted).find((entry) => !present.has(entry));
  return /[\w@][\w@./-]*/.exec(lacking ?? surplus ?? '')?.[0];
};

const yarn: Misfit = (text, folder) => {
  const entries = [...text.matchAll(/^"?(@?[^@\s"]+)@.*:\r?\n +version:? "?([^\s"]+)/gm)];
  const locked = new Set(entries.map(([, name, version]) => `${name} ${version}`));
  return installedIn(folder).find((name) => {
    const version = versionAt(join(folder, 'node_modules', name));
    return version !== undefined && !locked.has(`${name} ${version}`);
  });
};

const manifest: Misfit = (text, folder) => {
  const parsed = jsonOf(text);
  const declared = ['dependencies', 'devDependencies'].flatMap((key) => entriesOf(dig(parsed, key)));
  const hasOverrides =
    ['overrides', 'resolutions', 'pnpm'].some((key) => dig(parsed, key)) ||
    existsSync(join(folder, 'pnpm-workspace.yaml'));
  return declared.find(([name, range]) => {
    const place = ancestorsOf(`${folder}/`)
      .map((above) => join(above || '/', 'node_modules', name))
      .findLast(existsSync);
    if (!place) return true;
    const version = hasOverrides || validRange(`${range}`) === null ? undefined : versionAt(place);
    return typeof version === 'string' && !satisfies(version, `${range}`, { includePrerelease: true });
  })?.[0];
};

export const NODE_LOCKFILES: Record<string, Misfit> = {
  'pnpm-lock.yaml': pnpm,
  'yarn.lock': yarn,
  'npm-shrinkwrap.json': npm,
  'package-lock.json': npm,
  'package.json': manifest,
};
