import type { Command } from 'commander';
import type { ChangeSummary } from '../../core/generated/types.js';
import { shellWord, shortId } from '../../core/text.js';
import type { ListResult } from '../../flows/review/list.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { tableLines } from '../render/change.js';

function stateOf({ status, reasons = [], branch = '' }: ChangeSummary): string {
  if (status === 'open') return 'open, waits for `gate attest`';
  if (status === 'landed') return 'landed, waits for `gate list --prune`';
  if (status !== 'refused') return `${status}, waits for \`gate merge ${shellWord(branch)}\``;
  const needsOnlyPerson = reasons.every((code) => code === 'approval-needed');
  return needsOnlyPerson
    ? `waits for a person: \`gate approve ${shellWord(branch)}\``
    : `refused (${reasons.join(', ')})`;
}

function listLines({ changes, pruned = [] }: ListResult): string[] {
  const rows = changes.map((change) => [
    change.branch ?? '',
    stateOf(change),
    change.goal ?? '',
    change.worktree ?? '',
  ]);
  return [
    ...pruned.map(({ branch, commit = '' }) => `Removed: ${branch} (was ${shortId(commit)})`),
    ...(rows.length > 0
      ? tableLines(rows)
      : ['No open changes. Make one with `gate work`, `gate start` or `gate run`.']),
  ];
}

export function listCommand(program: Command): void {
  defineCommand(program, {
    usage: 'list',
    summary: 'show the open changes and what each waits for',
    example: 'gate list',
    flags: ['base'],
  })
    .option('--prune', 'remove the branches and worktrees of changes that have landed')
    .action((options) =>
      perform(options, async (context) => (await import('../../flows/review/list.js')).list(context, options), {
        accepted: listLines,
      }),
    );
}
