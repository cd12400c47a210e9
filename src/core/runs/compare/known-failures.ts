import type { TestJob } from '../job.js';
import { failedTestsOf, quarantineFinder, talliesOf } from '../results.js';
import type { ObservedRun } from '../run.js';
import { editedTestFinder } from './retries.js';
import { isInFiles } from './seen.js';

/** Lines, times and addresses differ from one run to the next. */
const gistOf = (message: string | null) => message?.replace(/0x[\da-f]+|:\d+|[\d.]+ ?m?s\b/gi, '#');

/**
 * The tests that may go on failing, because they fail on the target too. One that the change edits may not. In
 * an edited file that was not read, a test counts as left alone if it fails with the same message.
 */
export function knownFailuresIn(job: TestJob, run: ObservedRun, baseline: ObservedRun | null): Set<string> {
  const failures = failedTestsOf(run.tests);
  if (job.settings.knownFailures !== 'note' || !baseline || failures.length === 0) return new Set();
  const [before, now] = [talliesOf(baseline.tests), talliesOf(run.tests)];
  const [isEdited, isRead] = [editedTestFinder(job), isInFiles(job.reading?.files.map(({ path }) => path) ?? [])];
  const isQuarantined = quarantineFinder(job.settings.quarantine);
  const known = failures.filter(([id, { failed, test }]) => {
    const earlier = before.get(id);
    if (!earlier || earlier.failed < failed || earlier.passed > (now.get(id)?.passed ?? 0) || isQuarantined(test))
      return false;
    if (isEdited(test) && (test.name === '' || isRead(test))) return false;
    // A failure of no single test can have any cause.
    const mustMatch = isEdited(test) || test.name === '';
    return !mustMatch || gistOf(earlier.test.message) === gistOf(test.message);
  });
  return new Set(known.map(([id]) => id));
}
