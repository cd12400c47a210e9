// What passes between gate and the reporters that it puts inside a runner's process.

export interface ReporterSettings {
  /** A suite that is a file has its absolute path. */
  only: { suite: string; name: string }[] | null;
  keepGoing: boolean;
}

/** One line of a report. A report without `end`, or with a test that only `began`, is incomplete. */
export type ReporterEvent =
  | { event: 'began' | 'passed' | 'failed' | 'skipped'; suite: string; name: string; message?: string }
  | { event: 'gap'; reason: string }
  | { event: 'exit'; code: number }
  | { event: 'end' };
