import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { changedLines, toCommit } from '../render/written.js';

export function installCommand(program: Command): void {
  defineCommand(program, {
    usage: 'install',
    summary: 'install the hooks',
    example: 'gate install --agent claude',
    flags: ['hooks', 'agent', 'user'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../flows/project/install.js')).install(context, options), {
      accepted: (result) => [
        `The hooks are installed. ${result.written.length ? 'Changed:' : 'No file needed a change.'}`,
        ...changedLines(result),
        ...(toCommit(result).length > 0
          ? ['Commit what git shows of these, so that teammates and new worktrees get it.']
          : []),
      ],
    }),
  );
}
