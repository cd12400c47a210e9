import type { Command } from 'commander';
import { refusal } from '../../core/findings.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { SIGNED } from '../render/change.js';

export function runCommand(program: Command): void {
  defineCommand(program, {
    usage: 'run [goal]',
    summary: 'plan, test, sign and commit a change on agent/<id>',
    example: 'gate run "Implement slugify" --only src/slug.py',
    flags: ['base', 'contract', 'only', 'context', 'name', 'message'],
  })
    .option('--plan <file>', 'use this plan and ask no model; - is standard input')
    .option('--keep', 'keep a worktree on the new branch')
    .action((goal, options) => {
      if ((goal === undefined) === (options.plan === undefined))
        throw refusal('usage', '`gate run` takes either a goal or --plan FILE');
      const source = goal === undefined ? { file: options.plan } : { goal };
      return perform(
        options,
        async (context) => (await import('../../flows/author/run.js')).run(context, source, options),
        SIGNED,
      );
    });
}
