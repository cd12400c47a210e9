import type { References, TestJob } from '../job.js';
import type { TestOutcome } from '../results.js';
import type { ObservedRun } from '../run.js';
import type { Seen } from './seen.js';

/** The two runs that every comparison starts from: the target as it is, and the change as it is. */
export interface Trees {
  job: TestJob;
  references: References;
  baselineRun: ObservedRun;
  testRun: ObservedRun;
  /** The ids of the tests that may go on failing. */
  known: Set<string>;
  baseline: Seen;
  test: Seen;
  /** Reads any run with the same ids as these two. */
  see(run: ObservedRun): Seen;
  /** The pattern that lets a test fail, if any. */
  quarantineOf(test: TestOutcome): string | undefined;
}
