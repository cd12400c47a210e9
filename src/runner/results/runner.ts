import type { TestOutcome } from '../../core/runs/results.js';
import type { Variables } from '../../system/environment.js';
import type { Checkout } from '../checkout/checkout.js';

/** One run of the test command, as a runner's adapter sees it. */
export interface ReportingRun {
  readonly checkout: Checkout;
  /** The command's folder, from the repository's root. */
  readonly cwd: string;
  /** The command's variables. `prepare` may change them. */
  readonly env: Variables;
  /** Empty at first. The command can read and write here. */
  readonly folder: string;
  /** Files outside that folder which the command must be able to read. `prepare` may add to them. */
  readonly readable: string[];
  /** The tests that matter, or null for all. */
  readonly selection: TestOutcome[] | null;
  /** The files that belong to other shards. A runner may run their tests too, but never leaves out any other. */
  readonly leftOut: string[];
  /** Hold the runner's exit code back, so that the script goes on to its next step. */
  readonly keepGoing: boolean;
  /** The lines that the command printed, for an adapter with `readsOutput`. */
  output(): AsyncIterable<string>;
  /** A report's text. Undefined unless it is a plain file, since the code under test could have left a link. */
  open(file: string): AsyncIterable<string> | undefined;
}

export interface ReportedTest extends Omit<TestOutcome, 'file' | 'message'> {
  /** Paths in the checkout may be absolute. Without `file`, a suite that is such a path is the file. */
  file?: string;
  message?: string;
}

/** How one runner's process ended. Under `keepGoing` the script has seen exit 0 in its place. */
export interface ReportedExit {
  code: number;
  /** It reported a failure. */
  hasFailure: boolean;
  /** It can fail although no test does, as by a coverage threshold. */
  mayFailAlone?: boolean;
}

/** Takes what an adapter has read. */
export interface ResultSink {
  test(outcome: ReportedTest): void;
  /** A reason to think that tests are missing. */
  gap(reason: string): void;
  /** The count of failures in a runner's own summary. At least that many must be read. */
  summary(failed: number): void;
  /** Any other way in which what was read disagrees with the runner's own word. */
  miscounted(reason: string): void;
  exit(exit: ReportedExit): void;
  /** Something other than a test failed inside the runner, so no failed test explains the exit code. */
  otherFailure(): void;
}

/** How gate gets each test's outcome from one kind of test runner. */
export interface Runner {
  /** Whether it honours `selection` and `leftOut`. */
  readonly canNarrow: boolean;
  /** Keep what the command prints, for `output`. */
  readonly readsOutput?: 'stdout' | 'both';
  /**
   * For a runner whose exit code gate may be unable to hold back: what the step of a script that starts it looks like.
   * With `any`, only a script of one step is known to end with the runner's exit code.
   */
  readonly step?: RegExp | 'any';
  /** Its exit code is a result too: with no failed test behind it, the command has failed. */
  readonly exitIsResult?: boolean;
  /** Turns on the runner's reporter, without changing the command or the project. */
  prepare(run: ReportingRun): void | Promise<void>;
  /** Gives false if no runner reported at all. */
  read(run: ReportingRun, sink: ResultSink): Promise<boolean>;
}
