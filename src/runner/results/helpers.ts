// Ways to get a helper of gate's between the test command and its runner.

import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { assetPath } from '../../system/package.js';
import type { ReporterSettings } from './reporters/protocol.js';
import type { ReportingRun } from './runner.js';

/** Copies a helper to where the command can reach it, and gives its path. */
export function placeHelper({ folder }: ReportingRun, asset: string, name = asset): string {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  copyFileSync(assetPath(asset), file);
  chmodSync(file, 0o755);
  return file;
}

/** Puts a script on PATH under a program's name. It finds the real program further on. */
export function standInFor(run: ReportingRun, program: string, script: string): void {
  const { env } = run;
  const folder = join(run.folder, 'bin');
  const onPath = (env.PATH ?? '').split(delimiter);
  // Otherwise a script that asks whether the program is installed would get the wrong answer.
  if (!onPath.some((other) => existsSync(join(other, program)))) return;
  placeHelper(run, 'stand-in.sh');
  placeHelper(run, script, `bin/${program}`);
  if (onPath[0] !== folder) env.PATH = [folder, ...onPath].join(delimiter);
}

/** What a reporter inside the runner's process reads. */
export function writeSettings({ folder, checkout, selection, leftOut }: ReportingRun): void {
  const wanted = selection?.map(({ suite, name, file }) => ({
    suite: file === suite ? join(checkout.path, suite) : suite,
    name,
  }));
  writeFileSync(
    join(folder, 'settings.json'),
    JSON.stringify({
      selection: wanted ?? null,
      leftOut: leftOut.map((path) => join(checkout.path, path)),
    } satisfies ReporterSettings),
  );
}

/** Has every Node process load a script first, also where a script of the project sets NODE_OPTIONS afresh. */
export function preloadIntoNode(run: ReportingRun, asset: string): void {
  const file = placeHelper(run, asset);
  const options = `--require=${JSON.stringify(file)}`;
  writeSettings(run);
  writeFileSync(join(run.folder, 'node-options'), options);
  run.env.NODE_OPTIONS = [run.env.NODE_OPTIONS, options].filter(Boolean).join(' ');
  standInFor(run, 'node', 'node.sh');
}

/** Has Python load a script first, as its sitecustomize. Gives the folder that is on PYTHONPATH for that. */
export function preloadIntoPython(run: ReportingRun, asset: string, name: string): string {
  const folder = dirname(placeHelper(run, asset, `${name}/sitecustomize.py`));
  run.env.PYTHONPATH = [run.env.PYTHONPATH, folder].filter(Boolean).join(delimiter);
  return folder;
}

/** tox drops the variables that its settings don't name. These are put back, after any value of the project's own. */
export function passThroughTox(run: ReportingRun, variables: [name: string, value: string, separator: string][]): void {
  const textOf = (name: string) => {
    const file = run.checkout.locate(join(run.cwd, name));
    return file && `${name} ${readFileSync(file, 'utf8')}`;
  };
  const texts = ['tox.ini', 'tox.toml', 'pyproject.toml', 'setup.cfg'].map(textOf);
  if (!texts.some((text) => text && /^tox\.|\[(tool\.tox|tox:tox|testenv)\b/.test(text))) return;
  writeFileSync(join(preloadIntoPython(run, 'tox_variables.py', 'tox'), 'variables.json'), JSON.stringify(variables));
}

/** Of one argument, which is 128 KiB on Linux. */
const MAX_NAMES_LENGTH = 100_000;

/** For a runner that leaves tests out by name: the names that only other shards' files have, as many as fit. */
export function namesToSkip({ leftOut }: ReportingRun, declared: [name: string, file: string][]): string[] {
  const others = new Set(leftOut);
  const own = new Set(declared.flatMap(([name, file]) => (others.has(file) ? [] : name)));
  let length = 0;
  return [...new Set(declared.map(([name]) => name))].filter((name) => {
    length += own.has(name) ? 0 : name.length + 8;
    return !own.has(name) && length <= MAX_NAMES_LENGTH;
  });
}
