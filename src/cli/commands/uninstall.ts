import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { changedLines } from '../render/written.js';

export function uninstallCommand(program: Command): void {
  defineCommand(program, {
    usage: 'uninstall',
    summary: 'take the hooks out, and put earlier ones back',
    example: 'gate uninstall',
    flags: ['agent', 'user'],
  }).action((options) =>
    perform(
      options,
      async (context) => (await import('../../flows/project/uninstall.js')).uninstall(context, options),
      {
        accepted: (result) => [
          result.written.length ? 'Removed or restored:' : 'There was nothing to remove.',
          ...changedLines(result),
        ],
      },
    ),
  );
}
