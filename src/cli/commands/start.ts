import { type Command, Option } from 'commander';
import type { StartResult } from '../../changes/open.js';
import { shellWord } from '../../core/text.js';
import { runningWork } from '../../system/environment.js';
import { collect, defineCommand } from '../define.js';
import { perform } from '../perform.js';

/** The few lines that an agent needs. */
function startedLines({ branch, target, worktree, cwd, changes }: StartResult): string[] {
  const { files = [], testCommand } = changes[0] ?? {};
  return [
    `Started: ${branch}, from ${target}`,
    `Work in: ${worktree ?? 'this checkout'}`,
    `Change only: ${files.map(shellWord).join(' ')}`,
    `Test with: ${cwd ? `cd ${shellWord(cwd)} && ` : ''}${testCommand}`,
    runningWork() ? 'Finish: exit, and gate commits, tests and signs' : 'Finish: run `gate attest --commit` there',
  ];
}

export function startCommand(program: Command): void {
  defineCommand(program, {
    usage: 'start <goal>',
    summary: 'commit an open plan, for an agent that edits files itself',
    example: 'gate start "Implement slugify" --switch --file src/slug.py --file tests/test_slug.py',
    flags: ['base', 'contract', 'name', 'message'],
  })
    .requiredOption('--file <path...>', 'a file that the agent may write or delete; repeatable', collect)
    .option('--test <command>', 'the test, if the contract allows several')
    .option('--here', 'use the current agent branch, and make no worktree')
    .addOption(new Option('--switch', 'switch this checkout to the new branch, and make no worktree').conflicts('here'))
    .action((goal, options) =>
      perform(options, async (context) => (await import('../../flows/author/start.js')).start(context, goal, options), {
        accepted: startedLines,
      }),
    );
}
