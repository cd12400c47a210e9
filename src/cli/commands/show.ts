import type { Command } from 'commander';
import type { Report } from '../../core/findings.js';
import { shortId } from '../../core/text.js';
import { defineCommand, resultOf } from '../perform.js';
import { changeLines } from '../render/change.js';
import { respond } from '../respond.js';
import { respondToReviewer } from '../review.js';
import { printJson } from '../terminal.js';

function showLines({ changes = [], receipt }: Report): string[] {
  return changes.flatMap((change) => [
    `${change.id} at ${shortId(change.commit)}: ${change.status}`,
    ...changeLines(change),
    `  Base      ${receipt?.predicate.baseCommit}`,
    `  Tree      ${receipt?.subject[0]?.digest.gitTree}`,
  ]);
}

export function showCommand(program: Command): void {
  defineCommand(program, {
    usage: 'show [rev]',
    summary: 'show one receipt in words (default: HEAD)',
    example: 'gate show agent/slugify --bundle > receipt.sigstore.json',
    flags: ['base', 'format'],
  })
    .option('--bundle', 'print the receipt as a Sigstore bundle')
    .action(async (rev = 'HEAD', options) => {
      const show = () =>
        resultOf(async (context) => (await import('../../flows/review/show.js')).show(context, rev, options));
      if (!options.bundle) return respondToReviewer(options, show, { accepted: showLines });
      const { sigstoreBundle } = await import('../../core/evidence/dsse.js');
      const result = await show();
      respond(result, options.json && !result.ok, {
        body: ({ envelope }) => envelope && printJson(sigstoreBundle(envelope)),
      });
    });
}
