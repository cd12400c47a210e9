import childProcess from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, openSync, readFileSync, realpathSync, writeSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import type { ReporterEvent, ReporterSettings } from '../protocol.js';

/** Gate copies each reporter into the run's folder. */
export const FOLDER = import.meta.dirname;
const STAND_INS = join(FOLDER, 'bin');

const settings = (): ReporterSettings => JSON.parse(readFileSync(join(FOLDER, 'settings.json'), 'utf8'));

/** Read before any test can replace what reads it. */
const KEEP_GOING = existsSync(join(FOLDER, 'keep-going'));

/** The files that this run is narrowed to, or undefined for all. */
export function wantedFiles(): string[] | undefined {
  const { selection } = settings();
  return selection ? [...new Set(selection.map(({ suite }) => suite))] : undefined;
}

/** The files of the other shards. */
export const leftOutFiles = () => new Set(settings().leftOut);

export function fileFilter(): (file: string) => boolean {
  const wanted = wantedFiles();
  const named = wanted ? new Set(wanted) : leftOutFiles();
  return (file) => named.has(file) === Boolean(wanted);
}

/** The script that this process runs, if its path matches. Every Node process loads a reporter, and few are runners. */
export function entryMatching(pattern: RegExp): string | undefined {
  const [, script] = process.argv;
  const entry = isMainThread && script && existsSync(script) ? realpathSync(script) : '';
  if (/\/yarn[^/]*$/.test(entry)) keepStandInFirst();
  return pattern.test(entry) ? entry : undefined;
}

/** Yarn puts a `node` of its own first on the PATH of scripts. */
function keepStandInFirst(): void {
  const prototype = childProcess.ChildProcess.prototype as unknown as {
    spawn(options: { envPairs?: string[] }): unknown;
  };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    return spawn.call(this, {
      ...options,
      envPairs: options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${STAND_INS}:`)),
    });
  };
}

/** A runner that a test starts is none of gate's business. */
export function leaveChildrenAlone(): void {
  const { env } = process;
  env.NODE_OPTIONS = (env.NODE_OPTIONS ?? '').replaceAll(readFileSync(join(FOLDER, 'node-options'), 'utf8'), '').trim();
  if (env.NODE_OPTIONS === '') delete env.NODE_OPTIONS;
  env.PATH = (env.PATH ?? '')
    .split(':')
    .filter((folder) => folder !== STAND_INS)
    .join(':');
}

/** Takes flags out of the runner's arguments, each with the number or the word of truth that may follow it. */
export function dropFlags(pattern: RegExp): void {
  const { argv } = process;
  process.argv = argv.filter(
    (word, at) => !pattern.test(word) && !(/^(\d+|true|false)$/.test(word) && pattern.test(argv[at - 1] ?? '')),
  );
}

export type WriteEvent = (event: ReporterEvent) => void;

/** Begins a report of this process's own. */
export function openReport(): WriteEvent {
  const descriptor = openSync(join(FOLDER, `report-${randomUUID()}`), 'a');
  // Bound now, because tests replace them.
  const [append, stringify] = [writeSync, JSON.stringify];
  return (event) => void append(descriptor, `${stringify(event)}\n`);
}

/** Calls `listener` with the exit code, and the error that the process dies of, if any. */
export function atExit(listener: (code: number, crash: string | undefined) => void): void {
  let crash: string | undefined;
  let lastError: string | undefined;
  // Runners set their exit code in a listener of their own, so this must come after all of those.
  const emit = process.emit as (event: string, ...args: unknown[]) => boolean;
  process.emit = function (this: unknown, event: string, ...args: unknown[]) {
    if (event === 'uncaughtExceptionMonitor') lastError = String((args[0] as Error | undefined)?.stack ?? args[0]);
    let result: boolean;
    try {
      result = emit.call(this, event, ...args);
    } catch (error) {
      // A listener that throws the error again ends the process, with no exit event.
      if (event === 'uncaughtException') listener(1, lastError);
      throw error;
    }
    if (event === 'uncaughtException' && !result) crash = lastError;
    if (event === 'exit') listener(Number(process.exitCode ?? 0), crash);
    return result;
  } as typeof process.emit;
}

/** Reports the runner's exit code, and keeps it from the script if that is to go on. */
export function reportExit(write: WriteEvent, code: number, mayFailAlone = false): void {
  write({ event: 'exit', code, mayFailAlone });
  if (KEEP_GOING) process.exitCode = 0;
}

/** Begins a runner's report. `last` may write the end of it. */
export function startReport(options: { last?(write: WriteEvent): void; mayFailAlone?(): boolean } = {}): WriteEvent {
  const write = openReport();
  atExit((code, crash) => {
    options.last?.(write);
    if (crash !== undefined) write({ event: 'failed', suite: '', name: '', message: crash });
    reportExit(write, code, options.mayFailAlone?.());
  });
  return write;
}

export const titleOf = (titles: (string | undefined)[]) => titles.filter(Boolean).join(' > ') || '(no name)';

/** For a runner that takes files as filters. In a workspace, it leaves at once if none of them is its own. */
export function narrowByArguments(leavingOut: (file: string) => string): void {
  const others = [...leftOutFiles()].map((file) => relative(process.cwd(), file));
  // These are globs to the runner. A file with an odd name runs in every shard.
  process.argv.push(...others.filter((file) => /test|spec/i.test(file) && /^\w[\w./@-]*$/.test(file)).map(leavingOut));
  const own = wantedFiles()?.filter(
    (file) => file.startsWith(`${process.cwd()}/`) || /^(--(root|dir|config)|-[rc])\b/m.test(process.argv.join('\n')),
  );
  if (own?.length === 0) process.exit(0);
  if (own && own.length <= 500) process.argv.push(...own);
}
