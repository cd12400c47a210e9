import type { Command } from 'commander';
import { counted, shortId } from '../../core/text.js';
import type { AuditResult } from '../../flows/review/audit.js';
import { defineCommand } from '../define.js';
import { tableLines } from '../render/change.js';
import { respondToReviewer } from '../review.js';
import { printLines } from '../terminal.js';

function auditLines({ changes, otherCommits, target }: AuditResult): string[] {
  const count = (wanted: string) => `${changes.filter(({ status }) => status === wanted).length} ${wanted}`;
  return [
    ...tableLines(changes.map(({ status, commit, id, goal = '' }) => [status, shortId(commit), id, goal])),
    `${counted(changes.length, 'change')} on ${target}: ${['verified', 'stale', 'refused'].map(count).join(', ')}. ${counted(otherCommits, 'other commit')}, which gate does not check.`,
  ];
}

export function auditCommand(program: Command): void {
  defineCommand(program, {
    usage: 'audit [range]',
    summary: 're-verify every change that has landed on the target',
    example: 'gate audit v1.0..main --strict',
    flags: ['base', 'format'],
  })
    .option('--strict', 'fail on a stale change too')
    .action(async (range, options) => {
      await respondToReviewer(
        options,
        async (context) => (await import('../../flows/review/audit.js')).audit(context, range, options),
        {
          body: (result) => printLines('stdout', auditLines(result)),
        },
      );
    });
}
