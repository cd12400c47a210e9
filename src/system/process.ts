import { createHash } from 'node:crypto';
import { constants } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import type { Argv } from '../core/policy/command.js';
import { endProcessGroup } from './liveness.js';
import type { RequestScope } from './request.js';

export interface Invocation {
  argv: Argv;
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  timeoutSeconds: number;

  /** Without it there is no standard input. */
  input?: string | Buffer;
  /** Ends this command alone, as when its result is no longer needed. */
  signal?: AbortSignal;
  /** Sees each piece of output, and may end the command by returning false. */
  watch?(chunk: Buffer, stream: 'stdout' | 'stderr'): boolean;
  /** Opens descriptor 3, for a wrapper to report on. */
  wantsStatus?: boolean;
}

export interface Outcome {
  /** Why the program could not be started. */
  startError?: string;
  /** 128 plus the signal's number for a command that was killed. */
  exitCode: number;
  timedOut: boolean;
  /** `watch` has ended it. */
  wasStopped: boolean;
  durationMs: number;
  outputSha256: string;
  tail: string;
  status: string;
}

const TAIL_BYTES = 8192;
const TAIL_LINES = 40;
const HEAD_LINES = 10;
const DRAIN_MS = 1000;

/** Runs a program, without a shell, in a process group that does not outlive the call. */
export async function runProcess(request: RequestScope, invocation: Invocation): Promise<Outcome> {
  request.signal.throwIfAborted();
  invocation.signal?.throwIfAborted();
  const { argv, cwd, env, input, watch } = invocation;
  const [program, ...args] = argv;
  const stdin = input === undefined ? 'ignore' : 'pipe';
  const subprocess = execa(program, args, {
    cwd,
    env,
    input,
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
    stdio: [stdin, 'pipe', 'pipe', invocation.wantsStatus ? 'pipe' : 'ignore'],
  });
  const { pid } = subprocess;
  const endGroup = () => void (pid && endProcessGroup(pid));

  const hash = createHash('sha256');
  let tail = Buffer.alloc(0);
  let status = '';
  let [timedOut, wasStopped] = [false, false];
  for (const stream of ['stdout', 'stderr'] as const) {
    subprocess[stream].on('data', (chunk: Buffer) => {
      hash.update(chunk);
      tail = Buffer.concat([tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
      wasStopped ||= watch?.(chunk, stream) === false;
      if (wasStopped) endGroup();
    });
  }
  subprocess.stdio[3]?.on('data', (chunk: Buffer) => {
    status += chunk;
  });

  let timer = setTimeout(() => {
    timedOut = true;
    endGroup();
  }, invocation.timeoutSeconds * 1000);
  subprocess.once('exit', () => {
    clearTimeout(timer);
    endGroup();
    // A child that has left the group could hold the pipes open for ever.
    timer = setTimeout(() => subprocess.stdio.map((stream) => stream?.destroy()), DRAIN_MS);
  });
  const stopListening = request.onCancel(endGroup);
  invocation.signal?.addEventListener('abort', endGroup);

  try {
    const eraseRecord = pid ? request.temp.recordProcessGroup(pid) : undefined;
    const { exitCode, signal, durationMs, code } = await subprocess;
    eraseRecord?.();
    invocation.signal?.throwIfAborted();
    request.signal.throwIfAborted();
    return {
      startError: pid ? undefined : code === 'ENOENT' ? 'it was not found' : `the system said ${code}`,
      exitCode: exitCode ?? 128 + (signal ? constants.signals[signal] : 0),
      timedOut,
      wasStopped,
      durationMs: Math.round(durationMs),
      outputSha256: hash.digest('hex'),
      tail: excerptOf(tail.toString(), tail.length < TAIL_BYTES),
      status,
    };
  } catch (error) {
    endGroup();
    throw error;
  } finally {
    clearTimeout(timer);
    invocation.signal?.removeEventListener('abort', endGroup);
    stopListening();
  }
}

/** Some programs say what is wrong first, and then print their whole manual. */
function excerptOf(output: string, isWhole: boolean): string {
  const lines = stripVTControlCharacters(output).trimEnd().split(/\r?\n/);
  const head = isWhole && lines.length > TAIL_LINES ? [...lines.slice(0, HEAD_LINES), '…'] : [];
  return [...head, ...lines.slice(head.length - TAIL_LINES)].join('\n');
}
