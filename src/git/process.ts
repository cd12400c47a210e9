import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { finding, Refusal, refusal } from '../core/findings.js';
import { MIB } from '../core/limits.js';
import { shorten } from '../core/text.js';
import { REPOSITORY_VARIABLES } from '../system/environment.js';
import { errorCodeOf } from '../system/files.js';
import type { RequestScope } from '../system/request.js';
import { precautionsIn, safePathIn } from './agent-checkout.js';
import { type Environment, PINNED_SETTINGS, PINNED_VARIABLES, withoutHooks } from './settings.js';

/** Where git runs, and for which request. */
export interface GitLocation {
  request: RequestScope;
  cwd: string;
  env: Environment;
}

export interface GitOptions {
  input?: string | Buffer | Readable;
  env?: Environment;
  /** Settings for this call, as `key=value`. */
  settings?: string[];
}

const MAX_OUTPUT_BYTES = 256 * MIB;

/** For git in another folder. With a hook's variables it would act on the user's repository and index. */
export function gitIn(request: RequestScope, cwd: string): GitLocation {
  const kept = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  // The user has trusted the repository, which may be another user's. Git would ask again for each of its folders.
  const count = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const trust = {
    GIT_CONFIG_COUNT: `${count + 1}`,
    [`GIT_CONFIG_KEY_${count}`]: 'safe.directory',
    [`GIT_CONFIG_VALUE_${count}`]: cwd,
  };
  return { request, cwd, env: { ...Object.fromEntries(kept), ...trust } };
}

/** Every git process that a verdict rests on starts here. */
export function startGit(location: GitLocation, args: string[], { env, settings = [] }: GitOptions = {}) {
  const { request, cwd } = location;
  const flags = [...PINNED_SETTINGS, ...precautionsIn(cwd), ...settings].flatMap((setting) => ['-c', setting]);
  const started = Date.now();
  const child = spawn('git', [...flags, ...args], {
    cwd,
    env: { ...location.env, ...PINNED_VARIABLES, ...safePathIn(cwd), ...env },
    // What starts after Ctrl-C is undoing. In a group of its own, the next Ctrl-C does not end it.
    detached: request.signal.aborted,
  });
  // Git removes its own lock files on SIGTERM.
  const stopListening = request.onCancel(() => child.kill());
  child.on('close', (exitCode) => {
    stopListening();
    request.listener.gitEnded({ args, cwd, exitCode, durationMs: Date.now() - started });
  });
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk).slice(-4000);
  });
  // A git that stops reading has failed, and its exit says why.
  child.stdin.on('error', () => {});
  const ended = new Promise<{ exitCode: number | null; stderr: string; failure(): Refusal }>((resolve) => {
    child.on('error', (error) => resolve({ exitCode: null, stderr, failure: () => cannotStart(error, cwd) }));
    child.on('close', (exitCode, signal) => {
      const cause = stderr.trim().replace(/\s*\n\s*/g, ' ') || `it ended with ${signal ?? `exit ${exitCode}`}`;
      resolve({ exitCode, stderr, failure: () => gitFailed(args[0], cause, { killed: signal !== null }) });
    });
  });
  return { child, ended };
}

/** A signal ended git, which may have been Ctrl-C. */
export class GitKilled extends Refusal {}

export function gitFailed(
  command: string | undefined,
  complaint: string,
  { killed, cause }: { killed?: boolean } & ErrorOptions = {},
): Refusal {
  const findings = [finding('git-failed', `git ${command} failed: ${shorten(complaint, 600)}`)];
  return new (killed ? GitKilled : Refusal)(findings, { cause });
}

/** The system says ENOENT for a missing program and for a missing folder alike. */
function cannotStart(cause: Error, cwd: string): Refusal {
  if (!existsSync(cwd))
    return refusal('io-failed', `the folder ${cwd} does not exist`, { hint: 'check the path.', cause });
  const why = errorCodeOf(cause) === 'ENOENT' ? 'it is not on PATH' : cause.message;
  return refusal('git-failed', `git could not be started: ${why}`, { hint: 'install git 2.39 or later.', cause });
}

async function finish(location: GitLocation, args: string[], options: GitOptions) {
  const { child, ended } = startGit(location, args, options);
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) child.kill();
    else chunks.push(chunk);
  });
  if (options.input === undefined) child.stdin.destroy();
  else if (options.input instanceof Readable) options.input.pipe(child.stdin);
  else child.stdin.end(options.input);
  const end = await ended;
  if (size > MAX_OUTPUT_BYTES) throw refusal('too-large', `git ${args[0]} has too much to report`);
  return { ...end, stdout: Buffer.concat(chunks).toString() };
}

/** The output, without its final line feed. */
export async function git(location: GitLocation, args: string[], options: GitOptions = {}): Promise<string> {
  const { exitCode, stdout, failure } = await finish(location, args, options);
  if (exitCode !== 0) throw failure();
  return stdout.replace(/\n$/, '');
}

/** For commands that say "no" with a silent exit 1. With a complaint, exit 1 is a failure. */
export async function gitOrNo(
  location: GitLocation,
  args: string[],
  options: GitOptions = {},
): Promise<string | undefined> {
  const { exitCode, stdout, stderr, failure } = await finish(location, args, options);
  if (exitCode === 1 && !/^(?!warning:|hint:)./m.test(stderr)) return undefined;
  if (exitCode !== 0) throw failure();
  return stdout.replace(/\n$/, '');
}

/** Where git keeps `name`, such as its hooks, for this checkout. */
export const gitPath = (location: GitLocation, name: string) =>
  git(location, ['rev-parse', '--path-format=absolute', '--git-path', name]);

export async function noHooksIn(location: GitLocation): Promise<string[]> {
  return withoutHooks(fieldsOf(await git(location, ['config', '-z', '--list', '--name-only'])));
}

export const linesOf = (output = '') => output.split('\n').filter(Boolean);
export const fieldsOf = (output = '') => output.split('\0').slice(0, -1);
