import { junitReports } from '../junit-xml.js';
import type { Runner } from '../runner.js';

const reports = junitReports('**/build/test-results/**/TEST-*.xml');

/** Gradle writes JUnit XML by default. Its build cache could replay a pass, and its daemon would outlive the run. */
export const runner: Runner = {
  canNarrow: false,
  readsOutput: 'both',
  prepare(run) {
    const settings = ['daemon=false', 'caching=false', 'continue=true'].map((setting) => `-Dorg.gradle.${setting}`);
    run.env.GRADLE_OPTS = [run.env.GRADLE_OPTS, ...settings].filter(Boolean).join(' ');

    return reports.prepare(run);
  },
  async read(run, sink) {
    for await (const line of run.output()) {
      if (
        /Gradle Test Executor \d+.*(non-zero exit|complete)|Test process encountered an unexpected problem/.test(line)
      )
        sink.gap('a test ended its Java process');
      if (/^> (Compilation failed|Task \S*:compile\w+ FAILED)/.test(line)) sink.gap('a module does not compile');
    }
    return reports.read(run, sink);
  },
};
