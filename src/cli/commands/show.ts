import type { Command } from 'commander';
import { sigstoreBundle } from '../../core/evidence/dsse.js';
import { shortId } from '../../core/text.js';
import type { ShowResult } from '../../flows/review/show.js';
import { defineCommand } from '../define.js';
import { printDocument } from '../perform.js';
import { changeLines } from '../render/change.js';
import { showDiff } from '../render/plan.js';
import { onlyWaits, TOLD_BY_REPORT } from '../render/report.js';
import type { Wording } from '../respond.js';
import { respondToReviewer } from '../review.js';
import { printLines } from '../terminal.js';

function showLines(result: ShowResult): string[] {
  const { changes, receipt } = result;
  return changes.flatMap((change) => [
    `${change.id} at ${shortId(change.commit)}: ${onlyWaits(result, change) ? 'waiting for a person' : change.status}`,
    ...changeLines(change, result),
    `  Base      ${receipt.predicate.baseCommit}`,
    `  Tree      ${receipt.subject[0]?.digest.gitTree}`,
  ]);
}

const SHOWN: Wording<ShowResult> = {
  body(result) {
    printLines('stdout', showLines(result));
    if (result.diff) showDiff({ diff: `\n${result.diff}` });
  },
  tells: () => TOLD_BY_REPORT,
};

export function showCommand(program: Command): void {
  defineCommand(program, {
    usage: 'show [rev]',
    summary: 'print the report on one change (default: HEAD)',
    example: 'gate show agent/slugify --bundle > receipt.sigstore.json',
    flags: ['base', 'format'],
  })
    .option('--diff', 'also print the change, with the edits that no test needs marked')
    .option('--bundle', 'print the receipt as a Sigstore bundle')
    .action(async (rev = 'HEAD', options) => {
      const { show } = await import('../../flows/review/show.js');
      if (!options.bundle)
        return void (await respondToReviewer(options, (context) => show(context, rev, options), SHOWN));
      return printDocument(options, async (context) => {
        const result = await show(context, rev, options);
        return { ...result, document: sigstoreBundle(result.envelope) };
      });
    });
}
