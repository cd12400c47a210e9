import type { Command } from 'commander';
import { sigstoreBundle } from '../../core/evidence/dsse.js';
import { shortId } from '../../core/text.js';
import type { ShowResult } from '../../flows/review/show.js';
import { defineCommand } from '../define.js';
import { printDocument } from '../perform.js';
import { changeLines } from '../render/change.js';
import { respondToReviewer } from '../review.js';

function showLines({ changes, receipt }: ShowResult): string[] {
  return changes.flatMap((change) => [
    `${change.id} at ${shortId(change.commit)}: ${change.status}`,
    ...changeLines(change),
    `  Base      ${receipt.predicate.baseCommit}`,
    `  Tree      ${receipt.subject[0]?.digest.gitTree}`,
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
      const { show } = await import('../../flows/review/show.js');
      if (!options.bundle)
        return respondToReviewer(options, (context) => show(context, rev, options), { accepted: showLines });
      return printDocument(options, async (context) => {
        const result = await show(context, rev, options);
        return { ...result, document: sigstoreBundle(result.envelope) };
      });
    });
}
