import { appendFileSync } from 'node:fs';
import { exitCodeOf, type Report } from '../core/findings.js';
import { shortId } from '../core/text.js';
import { changeLines } from './render/change.js';
import { annotationsOf } from './render/github.js';
import { markdownOf } from './render/markdown.js';
import { respond, type Wording } from './respond.js';
import { guardWorkflowCommands, printText, stopClock, write } from './terminal.js';

export interface ReviewFormat {
  json?: boolean;
  format?: 'text' | 'github' | 'markdown';
}

export const VERIFIED: Wording = {
  accepted: ({ gated, changes = [], target }) =>
    gated === false
      ? ["Nothing to judge: this is people's work."]
      : changes.flatMap((change) => [
          `Accepted: ${change.id} at ${shortId(change.commit)}, against ${target}`,
          ...changeLines(change),
        ]),
};

/** Like `respond`, for results that a reviewer reads on a forge. */
export async function respondToReviewer(
  { json, format }: ReviewFormat,
  work: () => Promise<Report>,
  wording: Wording,
): Promise<void> {
  if (format === 'github') guardWorkflowCommands();
  const result = await work();
  if (format === 'markdown') {
    stopClock();
    printText('stdout', markdownOf(result));
    process.exitCode = exitCodeOf(result.findings);
    return;
  }
  if (format === 'github') {
    write(
      'stdout',
      annotationsOf(result)
        .map((line) => `${line}\n`)
        .join(''),
    );
    if (process.env.GITHUB_STEP_SUMMARY) appendFileSync(process.env.GITHUB_STEP_SUMMARY, markdownOf(result));
  }
  respond(result, json, wording);
}
