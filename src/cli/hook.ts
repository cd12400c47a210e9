import { EXIT } from '../core/codes.js';
import { exitCodeOf, type Report, refusal, reportOfError } from '../core/findings.js';
import { MIB } from '../core/limits.js';
import { printable } from '../core/text.js';
import { preCommit } from '../flows/hooks/pre-commit.js';
import { type Context, inRepository, serve } from '../git/context.js';
import { Repository } from '../git/repository.js';
import { RequestScope } from '../system/request.js';
import { remarkLines } from './render/remarks.js';
import { respond, withTargetNamed } from './respond.js';
import { ON_TERMINAL, printJson, printLines } from './terminal.js';

const MAX_INPUT_BYTES = 64 * MIB;

type Hook = (request: RequestScope) => Promise<Report>;

const input = async (request: RequestScope) =>
  (await import('../system/input.js')).readInput(request, '-', MAX_INPUT_BYTES);

const gitHook =
  (flow: (context: Context) => Promise<Report>): Hook =>
  (request) =>
    inRepository(request, process.cwd(), flow, Repository.forHook);

const pushHook = (onServer: boolean) =>
  gitHook(async (context) => {
    const { judgePushes } = await import('../flows/hooks/push.js');
    return judgePushes(context, (await input(context.request)).toString(), { onServer });
  });

const agentHook =
  (load: () => Promise<(request: RequestScope, input: Buffer, cwd: string) => Promise<Report>>): Hook =>
  async (request) =>
    (await load())(request, await input(request), process.cwd());

const HOOKS = new Map<string, Hook>([
  ['pre-commit', gitHook(preCommit)],
  ['pre-push', pushHook(false)],
  ['pre-receive', pushHook(true)],
  [
    'post-checkout',
    gitHook(async (context) => (await import('../flows/hooks/post-checkout.js')).postCheckout(context)),
  ],
  ['before-write', agentHook(async () => (await import('../flows/hooks/before-write.js')).beforeWrite)],
  ['session-start', agentHook(async () => (await import('../flows/hooks/session-start.js')).sessionStart)],
  ['stop', agentHook(async () => (await import('../flows/hooks/stop.js')).stop)],
]);

const CONTEXT_HOOKS = ['session-start', 'stop'];

/** Every agent reads these shapes from a hook that exits 0. Exit 2 would keep it from stopping, time after time. */
function answerAgent(result: Report<{ briefing?: string }>): void {
  const { briefing: additionalContext, findings } = result;
  const isUndecided = exitCodeOf(findings) === EXIT.undecided;
  if (isUndecided) printLines('stderr', remarkLines(result));
  else if (additionalContext) printJson({ hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext } });
  else if (!result.ok)
    printJson({ decision: 'block', reason: remarkLines(withTargetNamed(result)).map(printable).join('\n') });
  process.exitCode = isUndecided ? EXIT.refused : EXIT.accepted;
}

export async function runHook(name: string, json: boolean): Promise<void> {
  const request = new RequestScope({ ...ON_TERMINAL, progress() {}, tick() {} });
  const answer = async () => {
    const hook = HOOKS.get(name);
    if (!hook) throw refusal('usage', `there is no hook ${name}; there are ${[...HOOKS.keys()].join(', ')}`);
    if (process.env.GATE_PROBE)
      throw refusal('usage', `${name} got GATE_PROBE ${process.env.GATE_PROBE}`, {
        hint: 'unset it: only `gate doctor` uses it.',
      });
    return hook(request);
  };
  const result = await serve(request, answer).catch(reportOfError);
  if (CONTEXT_HOOKS.includes(name) && !json) return answerAgent(result);
  // Work in progress has no receipt yet, and what a reviewer should know can wait until it has one.
  const isUnderWay = name === 'pre-commit' && result.notes.some(({ code }) => code === 'receipt-missing');
  respond(result, json, {
    tells: ({ notes, findings }) =>
      isUnderWay ? notes.map(({ code }) => code).filter((code) => !findings.some((found) => found.code === code)) : [],
  });
  // To a coding agent, only exit 2 blocks.
  if (name === 'before-write' && !result.ok) process.exitCode = EXIT.undecided;
}
