import type { TestOutcome } from '../../core/runs/results.js';
import type { Variables } from '../../system/environment.js';
import type { Checkout } from '../checkout/checkout.js';

/** One run of the test command, as a runner's adapter sees it. */
export interface ReportingRun {
  readonly checkout: Checkout;
  /** The command's variables. `prepare` may change them. */
  readonly env: Variables;
  /** Empty at first. The command can read and write here. */
  readonly folder: string;
  /** Files outside that folder which the command must be able to read. `prepare` may add to them. */
  readonly readable: string[];
  /** The tests that matter, or null for all. */
  readonly only: TestOutcome[] | null;
  /** Exit 0 despite failing tests, so that a script goes on to its next runner. The real code goes to `exit`. */
  readonly keepGoing: boolean;
  /** The lines that the command printed, for an adapter with `readsOutput`. */
  output(): AsyncIterable<string>;
  /** A report's text. Undefined unless it is a plain file, since the code under test could have left a link. */
  open(file: string): AsyncIterable<string> | undefined;
}

export interface ReportedTest extends Pick<TestOutcome, 'suite' | 'name' | 'status'> {
  /** Paths in the checkout may be absolute. Without `file`, a suite that is such a path is the file. */
  file?: string;
  message?: string;
}

/** Takes what an adapter has read. */
export interface ResultSink {
  test(outcome: ReportedTest): void;
  /** A reason to think that tests are missing. */
  gap(reason: string): void;
  /** The exit code that a runner kept back under `keepGoing`. */
  exit(code: number): void;
}

/** How gate gets each test's outcome from one kind of test runner. */
export interface Runner {
  /** Whether it honours `only`. */
  readonly canNarrow: boolean;
  /** Keep what the command prints, for `output`. */
  readonly readsOutput?: 'stdout' | 'both';
  /** Turns on the runner's reporter, without changing the command or the project. */
  prepare(run: ReportingRun): void | Promise<void>;
  /** Gives false if no runner reported at all. */
  read(run: ReportingRun, sink: ResultSink): Promise<boolean>;
}
