import { type ChildProcess, spawn } from 'node:child_process';
import { finding, Refusal, refusal } from '../core/findings.js';
import { MIB } from '../core/limits.js';
import { shorten } from '../core/text.js';
import { errorCodeOf } from '../system/files.js';

export type Environment = Record<string, string | undefined>;

export interface GitLocation {
  cwd: string;
  env: Environment;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Environment;
  /** Settings for this call, as `key=value`. */
  settings?: string[];
}

export const NO_FILE = '/nonexistent/plangate';

const MAX_OUTPUT_BYTES = 256 * MIB;

// This setting beats GIT_NO_REPLACE_OBJECTS, so both are needed.
const FIXED_SETTINGS = ['core.useReplaceRefs=false'];

const FIXED_VARIABLES: Environment = {
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_GRAFT_FILE: NO_FILE,
  // `app/[id].ts` is a name, not a pattern.
  GIT_LITERAL_PATHSPECS: '1',
  GIT_GLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  // Otherwise `status` rewrites the index.
  GIT_OPTIONAL_LOCKS: '0',
  // A long-lived git must answer each request at once.
  GIT_FLUSH: '1',
  GIT_TRACE: undefined,
  LC_ALL: 'C',
};

const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+)$/;

/** For git in another folder. With a hook's variables it would act on the user's repository and index. */
export function gitIn(cwd: string): GitLocation {
  const kept = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  return { cwd, env: Object.fromEntries(kept) };
}

const running = new Set<ChildProcess>();

/** On an interrupt. Git removes its own lock files on SIGTERM. */
export function endRunningGits(): void {
  for (const child of running) child.kill();
}

/** Every git process that a verdict rests on starts here. */
export function startGit(location: GitLocation, args: string[], { env, settings = [] }: GitOptions = {}) {
  const flags = [...FIXED_SETTINGS, ...settings].flatMap((setting) => ['-c', setting]);
  const child = spawn('git', [...flags, ...args], {
    cwd: location.cwd,
    env: { ...location.env, ...FIXED_VARIABLES, ...env },
  });
  running.add(child.on('close', () => running.delete(child)));
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk).slice(-4000);
  });
  // A git that stops reading has failed, and its exit says why.
  child.stdin.on('error', () => {});
  const ended = new Promise<{ exitCode: number | null; stderr: string; failure(): Refusal }>((resolve) => {
    child.on('error', (error) => resolve({ exitCode: null, stderr, failure: () => cannotStart(error) }));
    child.on('close', (exitCode, signal) => {
      const cause = stderr.trim().replace(/\s*\n\s*/g, ' ') || `it ended with ${signal ?? `exit ${exitCode}`}`;
      resolve({ exitCode, stderr, failure: () => gitFailed(args[0], cause, { killed: signal !== null }) });
    });
  });
  return { child, ended };
}

/** A signal ended git, which may have been Ctrl-C. */
export class GitKilled extends Refusal {}

export function gitFailed(command: string | undefined, cause: string, { killed = false } = {}): Refusal {
  const findings = [finding('git-failed', `git ${command} failed: ${shorten(cause, 600)}`)];
  return killed ? new GitKilled(findings) : new Refusal(findings);
}

function cannotStart(error: Error): Refusal {
  const cause = errorCodeOf(error) === 'ENOENT' ? 'it is not on PATH' : error.message;
  return refusal('git-failed', `git could not be started: ${cause}`, { hint: 'install git 2.39 or later.' });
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

export const linesOf = (output = '') => output.split('\n').filter(Boolean);
export const fieldsOf = (output = '') => output.split('\0').slice(0, -1);
