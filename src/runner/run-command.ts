import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { argvOf } from '../core/policy/command.js';
import { isFailure, type TestOutcome } from '../core/runs/results.js';
import { type ObservedRun, type RunOutcome, type RunRequest, runsTests } from '../core/runs/run.js';
import { cacheFolder } from '../system/cache.js';
import { waitForLock } from '../system/lock.js';
import type { Invocation, Outcome } from '../system/process.js';
import { type CommandContext, downloads, sandboxPolicyFor, variablesFor, workingFolder } from './command-context.js';
import { filesWithErrors, whyNotStarted } from './diagnose.js';
import type { Launch, Results } from './results/collect.js';
import type { Sandbox, SandboxPolicy } from './sandbox/sandbox.js';
import { runUnsandboxed } from './sandbox/unsandboxed.js';
import { fillIn, runAmongServices } from './services.js';

/** Of the output's end, where a build says why it failed. */
const KEPT_BYTES = 256 * 1024;

interface CommandOptions {
  sandbox: Sandbox | null;
  /** Ends the command. */
  signal: AbortSignal;
  /** Sees all that it prints. */
  listen(text: string): void;
  /** The outcomes of another run, if there has been one. */
  earlier?(): TestOutcome[];
}

/** Runs one command in its checkout, and reads its results and what it has left there. */
export async function runCommand(
  run: RunRequest,
  context: CommandContext,
  options: CommandOptions,
): Promise<ObservedRun> {
  const {
    repository: { request },
    settings,
  } = context;
  // Such runs would meet on a port, or in one database.
  const sharesNetwork =
    !downloads(run.role) && (settings.network || (!options.sandbox && settings.services.length > 0));
  const turn = sharesNetwork ? await waitForLock(request, join(cacheFolder(), 'network')) : undefined;
  try {
    return await request.temp.withFolder((tmp) => observe(run, context, tmp, options));
  } finally {
    await turn?.release();
  }
}

async function observe(
  run: RunRequest,
  context: CommandContext,
  runFolder: string,
  { sandbox, signal, listen, earlier = () => [] }: CommandOptions,
): Promise<ObservedRun> {
  const { role, command, selection } = run;
  const { repository, settings, checkout } = context;
  const { request } = repository;
  const own = Object.entries(settings.variables).map(([name, value]) => [name, value.replaceAll('{tmp}', runFolder)]);
  const env = { ...variablesFor(context), ...Object.fromEntries(own), GATE_RUN_ID: randomBytes(8).toString('hex') };
  const timeoutSeconds = run.timeoutSeconds ?? settings.timeoutSeconds;
  const invocation = {
    argv: fillIn(argvOf(command), runFolder),
    cwd: workingFolder(context),
    env,
    timeoutSeconds,
    signal,
  };
  const output: Buffer[] = [];
  let keptBytes = 0;
  const launch: Launch = (planned, extra) =>
    request.temp.withFolder((tmp) => {
      const policy = sandboxPolicyFor(context, env, tmp);
      policy.writable.push(runFolder, ...extra.writable);
      policy.readable.push(...extra.readable);
      const watch: Invocation['watch'] = (chunk, stream) => {
        listen(chunk.toString('latin1'));
        output.push(chunk);
        keptBytes += chunk.length;
        while (keptBytes > KEPT_BYTES) keptBytes -= output.shift()?.length ?? 0;
        return planned.watch?.(chunk, stream) ?? true;
      };
      const start = (given: Invocation, within: SandboxPolicy) =>
        (sandbox?.run ?? runUnsandboxed)(request, given, within);
      if (downloads(role) || settings.services.length === 0) return start({ ...planned, watch }, policy);
      const among = { services: settings.services, plain: env, isSandboxed: sandbox !== null };
      return request.temp.withFolder((folder) =>
        runAmongServices({ ...among, folders: { tmp: runFolder, own: folder } }, { ...planned, watch }, policy, start),
      );
    });
  const perform = async (): Promise<{ ended: Outcome; results: Results }> => {
    const source = runsTests(role) ? settings.results : undefined;
    if (source) {
      const keepGoing =
        role !== 'test' || settings.quarantine.length > 0 || settings.knownFailures === 'note' || settings.retries > 0;
      const { runAndCollect } = await import('./results/collect.js');
      return runAndCollect(
        request,
        {
          source,
          checkout,
          cwd: settings.cwd ?? '',
          selection,
          leftOut: selection ? [] : context.leftOut,
          keepGoing,
          stopsAtFailure: run.stopsAtFailure,
          earlier,
        },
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
