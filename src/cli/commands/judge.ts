import type { Command } from 'commander';
import type { Report } from '../../core/findings.js';
import { counted, shellWord, shortId } from '../../core/text.js';
import { defineCommand, perform, resultOf } from '../perform.js';
import { changeLines, tableLines } from '../render/change.js';
import { respondToReviewer, VERIFIED } from '../review.js';
import { printLines } from '../terminal.js';

function auditLines({ changes, otherCommits = 0, target }: Report): string[] {
  if (!changes) return [];
  const count = (wanted: string) => `${changes.filter(({ status }) => status === wanted).length} ${wanted}`;
  return [
    ...tableLines(changes.map(({ status, commit, id, goal = '' }) => [status, shortId(commit), id, goal])),
    `${counted(changes.length, 'change')} on ${target}: ${['verified', 'stale', 'refused'].map(count).join(', ')}. ${counted(otherCommits, 'other commit')}, not judged.`,
  ];
}

export function judgeCommands(program: Command): void {
  defineCommand(program, {
    usage: 'verify [rev]',
    summary: 'judge a branch before merge (default: HEAD)',
    example: 'gate verify origin/agent/slugify --rerun',
    flags: ['base', 'format'],
  })
    .option('--branch <name>', "the branch's name, when REV is a bare commit")
    .option('--agents-only', "on a branch that is not an agent's, judge only the changes in it")
    .option('--rerun', 'run the test and checks on the merge with the target; needs no key')
    .option('--strict', 'refuse a branch that is behind the target')
    .action((rev = 'HEAD', options) =>
      respondToReviewer(
        options,
        () => resultOf(async (context) => (await import('../../flows/verify.js')).verify(context, rev, options)),
        VERIFIED,
      ),
    );

  defineCommand(program, {
    usage: 'merge <branch>',
    summary: 'verify, test the merged tree if nobody has, and advance the target',
    example: 'gate merge agent/slugify --squash',
    flags: ['base'],
  })
    .option('--squash', 'land the change as one commit')
    .action((branch, options) =>
      perform(options, async (context) => (await import('../../flows/merge.js')).merge(context, branch, options), {
        accepted: ({ id = '', branch = id, target, commit = '', changes }) => [
          `Merged: ${id} into ${target} at ${shortId(commit)}`,
          ...changeLines(changes?.[0]),
          `Next: push ${target}, and tidy up with gate discard ${shellWord(branch)}`,
        ],
      }),
    );

  defineCommand(program, {
    usage: 'audit [range]',
    summary: 're-verify every change that has landed on the target',
    example: 'gate audit v1.0..main --strict',
    flags: ['base', 'format'],
  })
    .option('--strict', 'fail on a stale change too')
    .action((range, options) =>
      respondToReviewer(
        options,
        () => resultOf(async (context) => (await import('../../flows/audit.js')).audit(context, range, options)),
        {
          body: (result) => printLines('stdout', auditLines(result)),
        },
      ),
    );

  defineCommand(program, {
    usage: 'hook <name> [args...]',
    summary: 'what the hooks call: pre-commit, pre-push, pre-receive, before-write',
    example: 'gate hook pre-receive',
  }).action(async (name, _args, options) => (await import('../hook.js')).runHook(name, Boolean(options.json)));
}
