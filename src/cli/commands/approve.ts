import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { refusal } from '../../core/findings.js';
import { shellWord, shortId } from '../../core/text.js';
import type { ApprovalQuestion, ApproveResult } from '../../flows/review/approve.js';
import type { Context } from '../../git/context.js';
import type { RequestScope } from '../../system/request.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { changeLines } from '../render/change.js';
import { showDiff } from '../render/plan.js';
import { TOLD_BY_REPORT } from '../render/report.js';
import { printLines } from '../terminal.js';

/** Standard error, so that `--json` keeps standard output to itself. */
function show(question: ApprovalQuestion): void {
  const {
    changes: [change],
    target,
  } = question;
  const notes = question.notes.map((found) => ({ ...found, hint: 'read the diff below.' }));
  printLines('stderr', [
    `Waiting for a person: ${change?.id} at ${shortId(change?.commit ?? '')}, against ${target}`,
    ...changeLines(change, { findings: [], notes }),
    '',
  ]);
  showDiff(question, 'stderr');
}

/** No is the default, and so is the end of the input. */
async function confirm({ signal }: RequestScope): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    const closed = new Promise<string>((done) => terminal.once('close', () => done('')));
    return /^y(es)?$/i.test(
      (await Promise.race([terminal.question('Approve this change? [y/N] ', { signal }), closed])).trim(),
    );
  } finally {
    terminal.close();
  }
}

function approvedLines({ id, branch, commit, push, changes: [change] }: ApproveResult): string[] {
  if (commit)
    return [
      `Approved: ${branch} at ${shortId(commit)}, by ${change?.approver}`,
      `Next: ${push ?? `gate merge ${shellWord(branch)}`}`,
    ];
  return [
    `Nothing to approve: ${id} ${change?.approver ? `has the approval of ${change.approver}` : 'needs no person'}.`,
  ];
}

export function approveCommand(program: Command): void {
  defineCommand(program, {
    usage: 'approve <branch>',
    summary: 'read what needs a person, and sign for it with your SSH key',
    example: 'gate approve origin/agent/slugify',
    flags: ['base'],
  })
    .option('--key <file>', 'the SSH key (default: user.signingKey, or a listed key in ~/.ssh or the agent)')
    .option('--yes', 'do not ask')
    .action(async (branch, options) => {
      if (!options.yes && !process.stdin.isTTY) {
        throw refusal('usage', '`gate approve` asks a person, and there is no terminal', {
          hint: 'run it in a terminal, or read the change with `gate show --diff` and add --yes.',
        });
      }
      const { approve } = await import('../../flows/review/approve.js');
      const flow = (context: Context) =>
        approve(context, branch, options, async (question) => {
          show(question);
          return Boolean(options.yes) || confirm(context.request);
        });
      await perform<ApproveResult>(options, flow, { accepted: approvedLines, tells: () => TOLD_BY_REPORT });
    });
}
