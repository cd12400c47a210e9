import { callingAgent } from '../../agents/known.js';
import type { StartOptions, StartResult } from '../../changes/open.js';
import { openChange } from '../../changes/open.js';
import { note } from '../../core/findings.js';
import type { Context } from '../../git/context.js';
import { runningWork } from '../../system/environment.js';

/** `gate start` */
export async function start(context: Context, goal: string, options: StartOptions): Promise<StartResult> {
  // Its checkout and its branch are the only ones that such an agent has.
  if (runningWork()) return openChange(context, goal, { ...options, here: true, switch: false, name: undefined });
  const result = await openChange(context, goal, options);
  const agent = result.worktree && callingAgent();
  if (!agent) return result;
  const outside = note(
    'manual-step',
    `the worktree is outside the workspace of ${agent.name}, where its tools and hooks do not follow`,
    {
      hint: `run \`gate discard ${result.id}\`, then start again with --switch, which works in this checkout.`,
    },
  );
  return { ...result, notes: [...result.notes, outside] };
}
