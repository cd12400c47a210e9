import { type Command, Option } from 'commander';
import { shortId } from '../../core/text.js';
import type { UpdateResult } from '../../flows/author/update.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { SIGNED, signedLines } from '../render/change.js';

function updatedLines(result: UpdateResult): string[] {
  if (!('changes' in result)) return [`Given up: ${result.branch} is at ${shortId(result.commit)}`];
  const { updated, branch, target, push } = result;
  if (updated) return signedLines(result);
  return [`Up to date: ${branch} is signed, and builds on ${target} as it is now`, ...(push ? [`Next: ${push}`] : [])];
}

export function updateCommand(program: Command): void {
  defineCommand(program, {
    usage: 'update [id]',
    summary: 'bring a change up to date with the remote and the target, and sign it again (default: this branch)',
    example: 'gate update slugify',
    flags: ['base'],
  })
    .option('--no-fetch', 'go by what was fetched before')
    .option('--continue', 'go on, now that the conflicts are resolved')
    .addOption(
      new Option('--abort', 'give up the merge or the rebase that a conflict has left open').conflicts('continue'),
    )
    .action((id, options) =>
      perform<UpdateResult>(
        options,
        async (context) => (await import('../../flows/author/update.js')).update(context, id, options),
        { accepted: updatedLines, tells: (result) => ('changes' in result && SIGNED.tells?.(result)) || [] },
      ),
    );
}
