import { argvOf } from '../core/policy/command.js';
import { isFailure } from '../core/runs/results.js';
import { type ObservedRun, type RunOutcome, type RunRequest, runsTests } from '../core/runs/run.js';
import type { Invocation, Outcome } from '../system/process.js';
import { type CommandContext, downloads, sandboxPolicyFor, variablesFor, workingFolder } from './command-context.js';
import { filesWithErrors, whyNotStarted } from './diagnose.js';
import type { Launch, Results } from './results/collect.js';
import type { Sandbox } from './sandbox/sandbox.js';
import { runUnsandboxed } from './sandbox/unsandboxed.js';

/** Of the output's end, where a build says why it failed. */
const KEPT_BYTES = 256 * 1024;

interface CommandOptions {
  sandbox: Sandbox | null;
  /** Ends the command. */
  signal: AbortSignal;
  /** Sees all that it prints. */
  listen(text: string): void;
}

/** Runs one command in its checkout, and reads its results and what it has left there. */
export async function runCommand(
  run: RunRequest,
  context: CommandContext,
  { sandbox, signal, listen }: CommandOptions,
): Promise<ObservedRun> {
  const { role, command, selection } = run;
  const { repository, settings, checkout } = context;
  const { request } = repository;
  const env = variablesFor(context);
  const timeoutSeconds = run.timeoutSeconds ?? settings.timeoutSeconds;
  const invocation = { argv: argvOf(command), cwd: workingFolder(context), env, timeoutSeconds, signal };
  const output: Buffer[] = [];
  let keptBytes = 0;
  const launch: Launch = (planned, extra) =>
    request.temp.withFolder((tmp) => {
      const policy = sandboxPolicyFor(context, env, tmp);
      policy.writable.push(...extra.writable);
      policy.readable.push(...extra.readable);
      const watch: Invocation['watch'] = (chunk, stream) => {
        listen(chunk.toString('latin1'));
        output.push(chunk);
        keptBytes += chunk.length;
        while (keptBytes > KEPT_BYTES) keptBytes -= output.shift()?.length ?? 0;
        return planned.watch?.(chunk, stream) ?? true;
      };
      return (sandbox?.run ?? runUnsandboxed)(request, { ...planned, watch }, policy);
    });
  const perform = async (): Promise<{ ended: Outcome; results: Results }> => {
    const source = runsTests(role) ? settings.results : undefined;
    if (source) {
      const keepGoing = role !== 'test' || settings.quarantine.length > 0 || settings.knownFailures === 'note';
      const { runAndCollect } = await import('./results/collect.js');
      return runAndCollect(
        request,
        { source, checkout, cwd: settings.cwd ?? '', selection, keepGoing, stopsAtFailure: run.stopsAtFailure },
        invocation,
        launch,
      );
    }
    const ended = await launch(invocation, { writable: [], readable: [] });
    const { exitCode } = ended;
    return {
      ended,
      results: { outcome: { ending: 'complete' }, exitCode, runnerExits: [], tests: [], canNarrow: false },
    };
  };

  await request.stopIfCancelled();
  const { ended, results } = await perform();
  const hasFailedFirst =
    (ended.exitCode !== 0 || results.outcome.ending !== 'complete') && !results.tests.some(isFailure);
  return {
    ...results,
    role,
    command,
    treeId: checkout.tree,
    outcome: outcomeOf(run, ended, results),
    buildErrors:
      hasFailedFirst && !ended.timedOut ? filesWithErrors(Buffer.concat(output).toString(), context.editedPaths) : [],
    narrowed: selection !== null && results.canNarrow,
    remembered: false,
    durationMs: ended.durationMs,
    outputSha256: ended.outputSha256,
    tail: ended.startError ? '' : ended.tail,
    leftovers: await checkout.leftovers(),
  };
}

function outcomeOf({ role }: RunRequest, ended: Outcome, { outcome, tests }: Results): RunOutcome {
  if (ended.timedOut) return { ending: 'timed-out' };
  const reason = ended.startError ?? (downloads(role) || tests.length > 0 ? undefined : whyNotStarted(ended));
  return reason === undefined ? outcome : { ending: 'not-started', reason };
}
