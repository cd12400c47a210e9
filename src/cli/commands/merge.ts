import type { Command } from 'commander';
import { shortId } from '../../core/text.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { changeLines } from '../render/change.js';
import { TOLD_BY_REPORT } from '../render/report.js';

export function mergeCommand(program: Command): void {
  defineCommand(program, {
    usage: 'merge <branch>',
    summary: 'verify a change and land it, testing again if the target has moved',
    example: 'gate merge agent/slugify --squash',
    flags: ['base'],
  })
    .option('--squash', 'land the change as one commit')
    .action((branch, options) =>
      perform(
        options,
        async (context) => (await import('../../flows/review/merge.js')).merge(context, branch, options),
        {
          tells: () => TOLD_BY_REPORT,
          accepted: ({ id, target, commit, changes, ...remarks }) => [
            `Merged: ${id} into ${target} at ${shortId(commit)}`,
            ...changeLines(changes[0], remarks),
            `Next: push ${target}, and tidy up with gate list --prune`,
          ],
        },
      ),
    );
}
