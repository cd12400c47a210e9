import type { Command } from 'commander';
import { shellWord } from '../../core/text.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';

export function discardCommand(program: Command): void {
  defineCommand(program, {
    usage: 'discard <id>',
    summary: "remove a change's worktree and branch",
    example: 'gate discard slugify',
  })
    .option('--force', 'even if the worktree holds work that is not committed')
    .action((id, options) =>
      perform(
        options,
        async (context) => (await import('../../flows/author/discard.js')).discard(context, id, options),
        {
          accepted: ({ branch, commit }) => [
            `Discarded: ${branch}`,
            ...(commit ? [`To bring it back: git branch ${shellWord(branch)} ${commit.slice(0, 12)}`] : []),
          ],
        },
      ),
    );
}
