import type { Command } from 'commander';
import { refusal } from '../../core/findings.js';
import { shellWord } from '../../core/text.js';
import { collect, defineCommand } from '../define.js';
import { perform } from '../perform.js';

export function amendCommand(program: Command): void {
  defineCommand(program, {
    usage: 'amend',
    summary: "add files to this change's plan, or drop some",
    example: 'gate amend --file src/extra.py',
    flags: ['base'],
  })
    .option('--file <path...>', 'a file to add; repeatable', collect)
    .option('--drop <path...>', 'a file to take out; repeatable', collect)
    .action((options) => {
      if (!options.file && !options.drop) throw refusal('usage', '`gate amend` takes --file PATH or --drop PATH');
      return perform(
        options,
        async (context) => (await import('../../flows/author/amend.js')).amend(context, options),
        {
          tells: () => ['plan-amended', 'existing-test-changed'],
          accepted: ({ branch = 'HEAD', changes }) => [
            `Amended: the plan of ${branch}`,
            `Change only: ${changes[0]?.files?.map(shellWord).join(' ')}`,
          ],
        },
      );
    });
}
