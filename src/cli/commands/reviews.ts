import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';

export function reviewsCommand(program: Command): void {
  defineCommand(program, {
    usage: 'reviews [rev]',
    summary: "in GitLab CI: print the commit's id if a reviewer has approved it (default: HEAD)",
    example: 'gate reviews --base origin/main > approved.txt',
    flags: ['base'],
  }).action((rev = 'HEAD', options) =>
    perform(
      options,
      async (context) => (await import('../../flows/review/reviews.js')).reviews(context, rev, options),
      {
        accepted: ({ commit }) => (commit ? [commit] : []),
      },
    ),
  );
}
