import type { Command } from 'commander';
import { type Report, report } from '../../core/findings.js';
import { counted, shellWord } from '../../core/text.js';
import { defineCommand, perform, resultOf } from '../perform.js';
import { terminalDiff } from '../render/diff.js';
import { respond } from '../respond.js';
import { printJson, printText, write } from '../terminal.js';

const flows = () => import('../../flows/check.js');

const showDiff = ({ diff = '' }: Report) =>
  process.stdout.isTTY ? write('stdout', terminalDiff(diff)) : printText('stdout', diff);

const validLine = ({ plan }: Report) =>
  `Valid: ${plan?.goal} (${counted(plan?.files.length ?? 0, 'file')}, tested by ${plan?.test_command})`;

export function planCommands(program: Command): void {
  defineCommand(program, {
    usage: 'schema',
    summary: 'print the contract as JSON Schema',
    example: 'gate schema --contract refactor',
    flags: ['base', 'contract'],
  }).action(async (options) => {
    let schema: unknown;
    const result = await resultOf(async (context) => {
      schema = await (await flows()).schemaOf(context, options);
      return report();
    });
    respond(result, options.json && !result.ok, { body: ({ ok }) => ok && printJson(schema) });
  });

  defineCommand(program, {
    usage: 'plan <goal>',
    summary: 'ask the model for a plan, and write it if it is valid',
    example: 'gate plan "Implement slugify" --only src/slug.py',
    flags: ['base', 'contract', 'only', 'context'],
  })
    .option('-o, --output <file>', 'where to write the plan; - is standard output', 'plan.json')
    .option('--print-prompt', 'show what would be sent, and send nothing')
    .action((goal, options) => {
      if (options.printPrompt) {
        return perform(options, async (context) => (await flows()).printPrompt(context, goal, options), {
          body: ({ prompt = '' }) => printText('stdout', prompt),
        });
      }
      const flags = ['base', 'contract']
        .flatMap((flag) => (options[flag] ? ` --${flag} ${shellWord(options[flag])}` : []))
        .join('');
      const toFile = {
        body: showDiff,
        accepted: (result: Report) => [validLine(result), `Next: gate run --plan ${shellWord(options.output)}${flags}`],
      };
      const toOutput = { body: ({ plan }: Report) => plan && printJson(plan) };
      return perform(
        options,
        async (context) => (await flows()).makePlan(context, goal, options),
        options.output === '-' ? toOutput : toFile,
      );
    });

  defineCommand(program, {
    usage: 'check <file>',
    summary: 'validate a plan and show its diff; writes nothing',
    example: 'gate check plan.json',
    flags: ['base', 'contract', 'only'],
  }).action((file, options) =>
    perform(
      options,
      async (context) =>
        (await flows()).check(context, await (await import('../../flows/plans.js')).readPlanFile(file), options),
      {
        body: showDiff,
        accepted: (result) => [validLine(result)],
      },
    ),
  );
}
