import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import type { Argv } from '../core/policy/command.js';
import type { Variables } from './environment.js';
import { deliverSignals, type RequestScope } from './request.js';

export interface AttachedInvocation {
  argv: Argv;
  cwd: string;
  env: Variables;
  /** Standard output is kept for the gate's own answer. */
  outputToStderr: boolean;
  onStart(pid: number): void;
}

/** Runs a program on the user's terminal, and gives its exit code. While it runs, Ctrl-C is the program's to handle. */
export async function runAttached(request: RequestScope, invocation: AttachedInvocation): Promise<number> {
  await request.stopIfCancelled();
  const {
    argv: [program, ...args],
    cwd,
    env,
    outputToStderr,
  } = invocation;
  const child = spawn(program, args, { cwd, env, stdio: [0, outputToStderr ? 2 : 1, 2] });
  if (child.pid) invocation.onStart(child.pid);
  const stopListening = request.onCancel(() => child.kill());
  request.childHasTerminal = [0, 1, 2].some(isatty);
  try {
    const [exitCode, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    // Node may learn of the child's end before its own copy of a Ctrl-C.
    await deliverSignals();
    return exitCode ?? 128 + constants.signals[signal];
  } finally {
    request.childHasTerminal = false;
    stopListening();
  }
}
