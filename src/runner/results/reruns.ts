import { isFailure, testIdOf } from '../../core/runs/results.js';
import type { ReportedExit, ReportedTest, ResultSink } from './runner.js';

/** For a wrapper that starts the runner again for each failed test. It holds the outcomes back until all are known. */
export class Reruns {
  private readonly tests: ReportedTest[] = [];
  private readonly exits: ReportedExit[] = [];
  private readonly later: ReportedTest[] = [];

  constructor(private readonly sink: ResultSink) {}

  /** A sink for one process. `isRerun` may be known only once its report has begun. */
  of(isRerun: () => boolean): ResultSink {
    const { sink } = this;
    return {
      test: (test) => (isRerun() ? this.later : this.tests).push(test),
      exit: (exit) => isRerun() || this.exits.push(exit),
      gap: (reason) => sink.gap(reason),
      summary: (failed) => sink.summary(failed),
      miscounted: (reason) => sink.miscounted(reason),
      otherFailure: () => sink.otherFailure(),
    };
  }

  finish(): void {
    const passedLater = new Set(this.later.filter(({ status }) => status === 'passed').map(testIdOf));
    const isFlaky = (test: ReportedTest) => isFailure(test) && passedLater.has(testIdOf(test));
    // What no first run has reported was not run again.
    const reported = new Set(this.later.length > 0 ? this.tests.map(testIdOf) : []);
    this.tests.push(...this.later.filter((test) => isFailure(test) && !reported.has(testIdOf(test))));
    const isCleared = this.tests.some(isFlaky) && this.tests.filter(isFailure).every(isFlaky);
    for (const test of this.tests) this.sink.test(isFlaky(test) ? { ...test, status: 'passed', isFlaky: true } : test);
    for (const exit of this.exits) this.sink.exit(isCleared && exit.hasFailure ? { code: 0, hasFailure: false } : exit);
  }
}
