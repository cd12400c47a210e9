import { junitReports } from '../junit-xml.js';
import type { Runner } from '../runner.js';

const reports = junitReports('**/build/test-results/**/TEST-*.xml');

/** Gradle writes JUnit XML by default. Its build cache could replay a pass, and its daemon would outlive the run. */
export const runner: Runner = {
  canNarrow: false,
  readsOutput: 'both',
  step: /^(\S*\/)?gradlew?\b/,
  prepare(run) {
    const settings = ['daemon=false', 'caching=false', 'continue=true'].map((setting) => `-Dorg.gradle.${setting}`);
    run.env.GRADLE_OPTS = [run.env.GRADLE_OPTS, ...settings].filter(Boolean).join(' ');

    return reports.prepare(run);
  },
  async read(run, sink) {
    let otherTasks = 0;
    for await (const line of run.output()) {
      sink.summary(Number(/^\d+ tests? completed, (\d+) failed/.exec(line)?.[1] ?? 0));
      otherTasks +=
        Number(line.startsWith('Execution failed for task')) - Number(line.startsWith('> There were failing tests'));
      if (
        /Gradle Test Executor \d+.*(non-zero exit|complete)|Test process encountered an unexpected problem/.test(line)
      )
        sink.gap('a test ended its Java process');
      if (/^> (Compilation failed|Task \S*:compile\w+ FAILED)/.test(line)) sink.gap('a module does not compile');
    }
    if (otherTasks > 0) sink.otherFailure();
    return reports.read(run, sink);
  },
};
