// What passes between gate and the reporters that it puts inside a runner's process.
import type { TestOutcome } from '../../../core/runs/results.js';

export interface ReporterSettings {
  /** A suite that is a file has its absolute path. */
  selection: { suite: string; name: string }[] | null;
}

export interface NamedTest extends Omit<TestOutcome, 'file' | 'status' | 'message'> {
  /** Pairs a test's beginning with its end, where its id does not. */
  key?: string;
}

/** One line of a report. A report without `end`, or with a test that only `began`, is incomplete. */
export type ReporterEvent =
  | ({ event: 'began' | TestOutcome['status']; message?: string } & NamedTest)
  /** The test no longer runs, and its outcome comes later. */
  | { event: 'ended'; key: string }
  | { event: 'gap'; reason: string }
  /** `failed` is from the runner's own summary. */
  | { event: 'end'; failed?: number }
  | { event: 'exit'; code: number; mayFailAlone?: boolean };
