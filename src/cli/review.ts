import { appendFileSync } from 'node:fs';
import { exitCodeOf } from '../core/findings.js';
import { shortId } from '../core/text.js';
import type { Context } from '../git/context.js';
import { respondTo, runFlow } from './perform.js';
import { changeLines } from './render/change.js';
import { annotationsOf } from './render/github.js';
import { markdownOf, type Reviewed, reportedIn } from './render/markdown.js';
import { TOLD_BY_REPORT } from './render/report.js';
import type { Wording } from './respond.js';
import { guardWorkflowCommands, printLines, printText, stopClock, write } from './terminal.js';

export interface ReviewFormat {
  json?: boolean;
  format?: 'text' | 'github' | 'markdown';
}

/** A change that is at fault gets its findings and no report: there is nothing to review yet. */
const hasReport = (result: Reviewed) => result.findings.every(({ code }) => code === 'approval-needed');

function verifiedLines(result: Reviewed & { target: string }): string[] {
  if (result.gated === false) return ["Nothing to judge: this is people's work."];
  return reportedIn(result).flatMap((change) => [
    `${change.status === 'refused' ? 'Waiting for a person' : 'Accepted'}: ${change.id} at ${shortId(change.commit)}, against ${result.target}`,
    ...changeLines(change, result),
  ]);
}

export const VERIFIED: Wording<Reviewed & { target: string }> = {
  body: (result) => printLines('stdout', hasReport(result) ? verifiedLines(result) : []),
  tells: (result) => (hasReport(result) ? TOLD_BY_REPORT : []),
};

/** Like `respond`, for results that a reviewer reads on a forge. */
export async function respondToReviewer<T extends Reviewed>(
  { json, format }: ReviewFormat,
  flow: (context: Context) => Promise<T>,
  wording: Wording<NoInfer<T>>,
): Promise<Reviewed> {
  if (format === 'github') guardWorkflowCommands();
  const ending = await runFlow(flow);
  const result = 'result' in ending ? ending.result : ending.failure;
  if (format === 'markdown') {
    stopClock();
    printText('stdout', markdownOf(result));
    process.exitCode = exitCodeOf(result.findings);
    return result;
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
  respondTo(ending, json, wording);
  return result;
}
