import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { SIGNED, TRIED } from '../render/change.js';

export function attestCommand(program: Command): void {
  defineCommand(program, {
    usage: 'attest',
    summary: 'test HEAD in a clean checkout, sign, and commit the receipt',
    example: 'gate attest --commit',
    flags: ['base'],
  })
    .option('--commit', 'first commit what is left in planned files')
    .option('--dry-run', 'test and report, but sign and commit nothing; needs no key')
    .action((options) =>
      perform(
        options,
        async (context) => (await import('../../flows/author/attest.js')).attest(context, options),
        options.dryRun ? TRIED : SIGNED,
      ),
    );
}
