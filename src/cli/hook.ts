import { EXIT } from '../core/codes.js';
import { type Report, refusal, report, reportOfError } from '../core/findings.js';
import { MIB } from '../core/limits.js';
import { preCommit } from '../flows/hooks/pre-commit.js';
import { Repository } from '../git/repository.js';
import { type Context, SILENT } from '../steps/context.js';
import { respond } from './respond.js';

const MAX_INPUT_BYTES = 64 * MIB;

const input = async () => (await import('../system/input.js')).readInput('-', MAX_INPUT_BYTES);

async function push(context: Context, onServer: boolean): Promise<Report> {
  const [{ judgePushes }, { parsePrePush, parsePreReceive }] = await Promise.all([
    import('../flows/hooks/push.js'),
    import('../git/read/hook-input.js'),
  ]);
  return judgePushes(context, (onServer ? parsePreReceive : parsePrePush)((await input()).toString()), { onServer });
}

async function postCheckout({ repository }: Context): Promise<Report> {
  (await import('../setup/hooks/shims.js')).armWorktree(repository.root(), await repository.setting('core.hookspath'));
  return report();
}

async function inRepository(hook: (context: Context) => Promise<Report>): Promise<Report> {
  const cwd = process.cwd();
  const repository = await Repository.forHook(cwd);
  try {
    return await hook({ ...SILENT, repository, cwd });
  } finally {
    repository.close();
  }
}

const HOOKS = new Map<string, () => Promise<Report>>([
  ['pre-commit', () => inRepository(preCommit)],
  ['pre-push', () => inRepository((context) => push(context, false))],
  ['pre-receive', () => inRepository((context) => push(context, true))],
  ['post-checkout', () => inRepository(postCheckout)],
  [
    'before-write',
    async () => (await import('../flows/hooks/before-write.js')).beforeWrite(await input(), process.cwd()),
  ],
]);

export async function runHook(name: string, json: boolean): Promise<void> {
  const answer = async () => {
    const hook = HOOKS.get(name);
    if (!hook) throw refusal('usage', `there is no hook ${name}; there are ${[...HOOKS.keys()].join(', ')}`);
    if (process.env.GATE_PROBE)
      throw refusal('usage', `${name} got GATE_PROBE ${process.env.GATE_PROBE}`, {
        hint: 'unset it: only `gate doctor` uses it.',
      });
    return hook();
  };
  const result = await answer().catch(reportOfError);
  respond(result, json);
  // To a coding agent, only exit 2 blocks.
  if (name === 'before-write' && !result.ok) process.exitCode = EXIT.undecided;
}
