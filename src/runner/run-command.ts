import { argvOf } from '../core/policy/command.js';
import type { NeededRun, ObservedRun } from '../core/runs/session.js';
import type { Invocation } from '../system/process.js';
import type { CommandContext } from './command-context.js';
import { downloads, sandboxPolicyFor, variablesFor, workingFolder } from './command-context.js';
import type { Launch } from './results/collect.js';
import type { Sandbox } from './sandbox/sandbox.js';
import { runUnsandboxed } from './sandbox/unsandboxed.js';

interface CommandOptions {
  sandbox: Sandbox | null;
  /** Ends the command. */
  signal: AbortSignal;
  /** Sees all that it prints. */
  listen(text: string): void;
}

/** Runs one command in its checkout, and reads its results and what it has left there. */
export async function runCommand(
  run: NeededRun,
  context: CommandContext,
  { sandbox, signal, listen }: CommandOptions,
): Promise<ObservedRun> {
  const { role, command, only = null } = run;
  const { repository, contract, checkout } = context;
  const { request } = repository;
  const env = variablesFor(context);
  const timeoutSeconds = run.timeoutSeconds ?? contract.timeoutSeconds;
  const invocation = { argv: argvOf(command), cwd: workingFolder(context), env, timeoutSeconds, signal };
  const launch: Launch = (planned, extra) =>
    request.temp.withFolder((tmp) => {
      const policy = sandboxPolicyFor(context, env, tmp);
      policy.writable.push(...extra.writable);
      policy.readable.push(...extra.readable);
      const watch: Invocation['watch'] = (chunk, stream) => {
        listen(chunk.toString('latin1'));
        return planned.watch?.(chunk, stream) ?? true;
      };
      return (sandbox?.run ?? runUnsandboxed)(request, { ...planned, watch }, policy);
    });
  const outcomeOf = async () => {
    const source = downloads(role) || role === 'check' ? undefined : contract.results;
    if (!source) return { ...(await launch(invocation, { writable: [], readable: [] })), results: null };
    const keepGoing = role !== 'test' || contract.quarantine.length > 0;
    const { runAndCollect } = await import('./results/collect.js');
    return runAndCollect(request, { source, checkout, only, keepGoing }, invocation, launch);
  };

  await request.stopIfCancelled();
  const { startError = null, status: _status, ...outcome } = await outcomeOf();
  const narrowed = only !== null && Boolean(outcome.results?.canNarrow);
  const leftovers = await checkout.leftovers();
  return { ...outcome, role, command, startError, narrowed, remembered: false, tree: checkout.tree, leftovers };
}
