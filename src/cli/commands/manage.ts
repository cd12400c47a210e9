import type { Command } from 'commander';
import type { Report } from '../../core/findings.js';
import { shellWord, shortId } from '../../core/text.js';
import { defineCommand, perform, resultOf } from '../perform.js';
import { changeLines, tableLines } from '../render/change.js';
import { respond } from '../respond.js';
import { respondToReviewer } from '../review.js';
import { printJson } from '../terminal.js';

function listLines({ changes = [] }: Report): string[] {
  const rows = changes.map(({ branch = '', status, reasons = [], goal = '', worktree = '' }) => [
    branch,
    status === 'refused' ? `refused (${reasons.join(', ')})` : status,
    goal,
    worktree,
  ]);
  return rows.length > 0 ? tableLines(rows) : ['No open changes. Make one with `gate run` or `gate start`.'];
}

function showLines({ changes = [], receipt }: Report): string[] {
  return changes.flatMap((change) => [
    `${change.id} at ${shortId(change.commit)}: ${change.status}`,
    ...changeLines(change),
    `  Base      ${receipt?.predicate.baseCommit}`,
    `  Tree      ${receipt?.subject[0]?.digest.gitTree}`,
  ]);
}

export function manageCommands(program: Command): void {
  defineCommand(program, {
    usage: 'list',
    summary: 'show the open changes and their state',
    example: 'gate list',
    flags: ['base'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../flows/list.js')).list(context, options), {
      accepted: listLines,
    }),
  );

  defineCommand(program, {
    usage: 'show [rev]',
    summary: 'show one receipt in words (default: HEAD)',
    example: 'gate show agent/slugify --bundle > receipt.sigstore.json',
    flags: ['base', 'format'],
  })
    .option('--bundle', 'print the receipt as a Sigstore bundle')
    .action(async (rev = 'HEAD', options) => {
      const show = () => resultOf(async (context) => (await import('../../flows/show.js')).show(context, rev, options));
      if (!options.bundle) return respondToReviewer(options, show, { accepted: showLines });
      const { sigstoreBundle } = await import('../../core/dsse.js');
      const result = await show();
      respond(result, options.json && !result.ok, {
        body: ({ envelope }) => envelope && printJson(sigstoreBundle(envelope)),
      });
    });

  defineCommand(program, {
    usage: 'discard <id>',
    summary: "remove a change's worktree and branch",
    example: 'gate discard slugify',
  })
    .option('--force', 'even if the worktree holds work that is not committed')
    .action((id, options) =>
      perform(options, async (context) => (await import('../../flows/discard.js')).discard(context, id, options), {
        accepted: ({ branch = '', commit }) => [
          `Discarded: ${branch}`,
          ...(commit ? [`To bring it back: git branch ${shellWord(branch)} ${commit.slice(0, 12)}`] : []),
        ],
      }),
    );
}
