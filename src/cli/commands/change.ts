import type { Command } from 'commander';
import { type Report, refusal } from '../../core/findings.js';
import { shellWord, shortId } from '../../core/text.js';
import { collect, defineCommand, perform } from '../perform.js';
import { changeLines } from '../render/change.js';

function signedLines({ branch = 'HEAD', commit = '', worktree, changes }: Report): string[] {
  return [
    `Signed: ${branch} at ${shortId(commit)}`,
    ...changeLines(changes?.[0]),
    ...(worktree ? [`  Worktree  ${worktree}`] : []),
    `Next: git push origin ${shellWord(branch)}, or gate merge ${shellWord(branch)}`,
  ];
}

/** The few lines that an agent needs. */
function startedLines({ branch, worktree, changes }: Report): string[] {
  const { files = [], testCommand } = changes?.[0] ?? {};
  return [
    `Started: ${branch}`,
    `Work in: ${worktree ?? 'this checkout'}`,
    `Change only: ${files.map(shellWord).join(' ')}`,
    `Test with: ${testCommand}`,
    'Finish: commit your work there, then run `gate attest`',
  ];
}

export function changeCommands(program: Command): void {
  defineCommand(program, {
    usage: 'run [goal]',
    summary: 'plan, test, sign and commit a change on agent/<id>',
    example: 'gate run "Implement slugify" --only src/slug.py',
    flags: ['base', 'contract', 'only', 'context', 'name'],
  })
    .option('--plan <file>', 'use this plan and ask no model; - is standard input')
    .option('--keep', 'keep a worktree on the new branch')
    .action((goal, options) => {
      if ((goal === undefined) === (options.plan === undefined))
        throw refusal('usage', '`gate run` takes either a goal or --plan FILE');
      const source = goal === undefined ? { file: options.plan } : { goal };
      return perform(options, async (context) => (await import('../../flows/run.js')).run(context, source, options), {
        accepted: signedLines,
      });
    });

  defineCommand(program, {
    usage: 'start <goal>',
    summary: 'commit an open plan, for an agent that edits files itself',
    example: 'gate start "Implement slugify" --file src/slug.py --file tests/test_slug.py',
    flags: ['base', 'contract', 'name'],
  })
    .requiredOption('--file <path...>', 'a file that the agent may write or delete; repeatable', collect)
    .option('--test <command>', 'the test, if the contract allows several')
    .option('--here', 'use the current agent branch, and make no worktree')
    .action((goal, options) =>
      perform(options, async (context) => (await import('../../flows/start.js')).start(context, goal, options), {
        accepted: startedLines,
      }),
    );

  defineCommand(program, {
    usage: 'attest',
    summary: 'test HEAD in a clean checkout, sign, and commit the receipt',
    example: 'git commit -am "Implement slugify" && gate attest',
    flags: ['base'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../flows/attest.js')).attest(context, options), {
      accepted: signedLines,
    }),
  );
}
