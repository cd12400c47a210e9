import type { Command } from 'commander';
import { shellWord } from '../../core/text.js';
import type { PlanResult } from '../../flows/author/plan.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { showDiff, validLine } from '../render/plan.js';
import { printJson, printText } from '../terminal.js';

export function planCommand(program: Command): void {
  defineCommand(program, {
    usage: 'plan <goal>',
    summary: 'ask the model for a plan, and write it if it is valid',
    example: 'gate plan "Implement slugify" --only src/slug.py',
    flags: ['base', 'contract', 'only', 'context'],
  })
    .option('-o, --output <file>', 'where to write the plan; - is standard output', 'plan.json')
    .option('--print-prompt', 'show what would be sent, and send nothing')
    .action(async (goal, options) => {
      const { makePlan, printPrompt } = await import('../../flows/author/plan.js');
      if (options.printPrompt) {
        return perform(options, (context) => printPrompt(context, goal, options), {
          body: ({ prompt }) => printText('stdout', prompt),
        });
      }
      const flags = ['base', 'contract']
        .flatMap((flag) => (options[flag] ? ` --${flag} ${shellWord(options[flag])}` : []))
        .join('');
      const toFile = {
        body: showDiff,
        accepted: (result: PlanResult) => [
          validLine(result),
          `Next: gate run --plan ${shellWord(options.output)}${flags}`,
        ],
      };
      const toOutput = { body: ({ plan }: PlanResult) => printJson(plan) };
      return perform<PlanResult>(
        options,
        (context) => makePlan(context, goal, options),
        options.output === '-' ? toOutput : toFile,
      );
    });
}
