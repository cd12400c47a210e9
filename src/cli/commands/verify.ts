import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { respondToReviewer, VERIFIED } from '../review.js';

export function verifyCommand(program: Command): void {
  defineCommand(program, {
    usage: 'verify [rev]',
    summary: 'check a branch before it is merged (default: HEAD)',
    example: 'gate verify origin/agent/slugify --rerun',
    flags: ['base', 'format', 'shard', 'out', 'combine'],
  })
    .option('--branch <name>', "the branch's name, when REV is a bare commit")
    .option('--agents-only', "on a branch that is not an agent's, judge only the changes in it")
    .option('--rerun', 'repeat the tests, their proof and the checks on the merge with the target; needs no key')
    .option('--strict', 'refuse a branch that is behind the target')
    .option('--approved <commit>', 'a person has approved this very commit; counts under "review": "forge"')
    .action(async (rev = 'HEAD', options) => {
      await respondToReviewer(
        options,
        async (context) => (await import('../../flows/review/verify.js')).verify(context, rev, options),
        VERIFIED,
      );
    });
}
