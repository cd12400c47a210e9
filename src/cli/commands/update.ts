import type { Command } from 'commander';
import type { UpdateResult } from '../../flows/author/update.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { SIGNED } from '../render/change.js';

const upToDateLines = ({ branch, target, push }: UpdateResult) => [
  `Up to date: ${branch} is signed, and builds on ${target} as it is now`,
  ...(push ? [`Next: ${push}`] : []),
];

export function updateCommand(program: Command): void {
  defineCommand(program, {
    usage: 'update [id]',
    summary: 'bring a change up to date with the remote and the target, and sign it again (default: this branch)',
    example: 'gate update slugify',
    flags: ['base'],
  })
    .option('--no-fetch', 'go by what was fetched before')
    .action((id, options) =>
      perform<UpdateResult>(
        options,
        async (context) => (await import('../../flows/author/update.js')).update(context, id, options),
        {
          ...SIGNED,
          accepted: (result) => (result.updated ? (SIGNED.accepted?.(result) ?? []) : upToDateLines(result)),
        },
      ),
    );
}
