import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { respondToReviewer, VERIFIED } from '../review.js';
import { printLines } from '../terminal.js';

const NEXT =
  'Next: `gate init` adds plans that name the files, signed receipts, and hooks that answer before the push.';

export function inspectCommand(program: Command): void {
  defineCommand(program, {
    usage: 'inspect [rev]',
    summary: "show what any branch does to the target's tests; needs no set-up (default: the working tree)",
    example: 'gate inspect origin/copilot/fix',
    flags: ['base', 'format', 'shard', 'out', 'combine'],
  })
    .option('--contract <name>', 'the contract (default: that of each project that the branch touches)')
    .option('--test <command>', 'the test command, in place of the one that gate finds')
    .option('--probe <seconds>', 'time to spend on finding the edits that no test notices', Number)
    .option('--approved <commit>', 'a person has approved this very commit')
    .action(async (rev, options) => {
      const { inspected } = await respondToReviewer(
        options,
        async (context) => (await import('../../flows/review/inspect.js')).inspect(context, rev, options),
        VERIFIED,
      );
      const hasNoPolicy = inspected?.testCommand !== undefined && inspected.contract === undefined;
      if (hasNoPolicy && process.stdout.isTTY && !options.json && (options.format ?? 'text') === 'text')
        printLines('stdout', [NEXT]);
    });
}
