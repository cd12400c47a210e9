import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { isInside } from '../system/files.js';
import type { Config } from './repository.js';
import { withoutHooks } from './settings.js';

// Git runs what a checkout holds: hooks and filters that are named by a relative path, and whatever the settings of a
// submodule say. In a checkout that a sandboxed agent has written, the gate's own git does none of that.

/** Beside a checkout of `gate work`: what gate keeps about it. No change's id has a dot. */
export const workFolderOf = (checkout: string) => `${checkout}.work`;

/** Lists the filters and hooks to switch off. */
const markFile = (checkout: string) => join(workFolderOf(checkout), 'switched-off');

export const isAgentCheckout = (checkout: string) => existsSync(markFile(checkout));

export function precautionsIn(folder: string): string[] {
  if (!isAgentCheckout(folder)) return [];
  const marks = readFileSync(markFile(folder), 'utf8');
  const filters = marks.match(/(?<=^filter\.)[^=\n]+$/gm) ?? [];
  return [
    ...[...withoutHooks(marks.split('\n')), 'core.fsmonitor=false', 'submodule.recurse=false'],
    ...filters.flatMap(withoutFilter),
  ];
}

const withoutFilter = (name: string) =>
  ['clean=', 'smudge=', 'process=', 'required=false'].map((off) => `filter.${name}.${off}`);

/** A file that has a merge driver then conflicts. */
export const withoutOwnPrograms = (config: Config) => [
  ...ownFilters(config).flatMap(withoutFilter),
  ...[...config.keys()].filter((key) => /^merge\..+\.driver$/.test(key)).map((key) => `${key}=false`),
];

/** A relative folder on PATH would lead into the checkout. */
export function safePathIn(folder: string): { PATH: string } | undefined {
  if (!isAgentCheckout(folder)) return undefined;
  const isSafe = (entry: string) => isAbsolute(entry) && !isInside(folder, entry);
  return { PATH: (process.env.PATH ?? '').split(delimiter).filter(isSafe).join(delimiter) };
}

/** Installed programs that take no orders from the checkout. Without them their files would look changed. */
const HARMLESS_FILTER = /^"?(\/\S*\/)?git-(lfs|crypt)"? [\w %-]*$/;

/** The names of all other filters. */
export function ownFilters(config: Config): string[] {
  const names = [...config].flatMap(([key, values]) => {
    const name = /^filter\.(.+)\.(clean|smudge|process)$/.exec(key)?.[1];
    return name && !HARMLESS_FILTER.test(values.at(-1) ?? '') ? name : [];
  });
  return [...new Set(names)];
}

export function markAsAgentCheckout(checkout: string, config: Config): void {
  mkdirSync(workFolderOf(checkout), { recursive: true });
  const hooks = [...config.keys()].filter((key) => key.startsWith('hook.'));
  writeFileSync(markFile(checkout), [...ownFilters(config).map((name) => `filter.${name}`), ...hooks].join('\n'));
}
