// What passes between gate and the reporters that it puts inside a runner's process.
import type { TestOutcome } from '../../../core/runs/results.js';

export interface ReporterSettings {
  /** A suite that is a file has its absolute path. */
  selection: { suite: string; name: string }[] | null;
  /** The absolute paths of the files that belong to other shards. */
  leftOut: string[];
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

/** What gate tells the program that runs a command among its services. */
export interface ServicesSettings {
  services: Record<'run' | 'ready', [string, ...string[]]>[];
  /** For the command alone: they turn its reporter on. */
  variables: Record<string, string>;
  endingFile: string;
  readySeconds: number;
  user?: { uid: number; gid: number };
}

/** Empty while every service is well. */
export interface ServicesEnding {
  service?: number;
  cause?: string;
  output?: string;
}
