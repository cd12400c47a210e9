import type { Command } from 'commander';
import type { ListResult } from '../../flows/review/list.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { tableLines } from '../render/change.js';

function listLines({ changes }: ListResult): string[] {
  const rows = changes.map(({ branch = '', status, reasons = [], goal = '', worktree = '' }) => [
    branch,
    status === 'refused' ? `refused (${reasons.join(', ')})` : status,
    goal,
    worktree,
  ]);
  return rows.length > 0 ? tableLines(rows) : ['No open changes. Make one with `gate run` or `gate start`.'];
}

export function listCommand(program: Command): void {
  defineCommand(program, {
    usage: 'list',
    summary: 'show the open changes and their state',
    example: 'gate list',
    flags: ['base'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../flows/review/list.js')).list(context, options), {
      accepted: listLines,
    }),
  );
}
