import { appendFileSync } from 'node:fs';
import { exitCodeOf } from '../core/findings.js';
import { shortId } from '../core/text.js';
import type { Context } from '../steps/context.js';
import type { VerifyResult } from '../steps/judging/verify-branch.js';
import { respondTo, runFlow } from './perform.js';
import { changeLines } from './render/change.js';
import { annotationsOf } from './render/github.js';
import { markdownOf, type Reviewed } from './render/markdown.js';
import type { Wording } from './respond.js';
import { guardWorkflowCommands, printText, stopClock, write } from './terminal.js';

export interface ReviewFormat {
  json?: boolean;
  format?: 'text' | 'github' | 'markdown';
}

export const VERIFIED: Wording<VerifyResult> = {
  accepted: ({ gated, changes, target }) =>
    gated === false
      ? ["Nothing to judge: this is people's work."]
      : changes.flatMap((change) => [
          `Accepted: ${change.id} at ${shortId(change.commit)}, against ${target}`,
          ...changeLines(change),
        ]),
};

/** Like `respond`, for results that a reviewer reads on a forge. */
export async function respondToReviewer<T extends Reviewed>(
  { json, format }: ReviewFormat,
  flow: (context: Context) => Promise<T>,
  wording: Wording<NoInfer<T>>,
): Promise<void> {
  if (format === 'github') guardWorkflowCommands();
  const ending = await runFlow(flow);
  const result = 'result' in ending ? ending.result : ending.failure;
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
  respondTo(ending, json, wording);
}
