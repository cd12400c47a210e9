import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { printLines } from '../terminal.js';

export function doctorCommand(program: Command): void {
  defineCommand(program, {
    usage: 'doctor',
    summary: "say what works and what doesn't",
    example: 'gate doctor --test',
    flags: ['base', 'contract'],
  })
    .option('--test', 'also run the tests once, as the gate will')
    .option('--draft', 'use the policy in the working tree, on the last commit here')
    .action((options) =>
      perform(options, async (context) => (await import('../../flows/project/doctor.js')).doctor(context, options), {
        body: ({ passed }) =>
          printLines(
            'stdout',
            passed.map((line) => `ok  ${line}`),
          ),
      }),
    );
}
