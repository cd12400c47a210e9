import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { junitReports } from '../junit-xml.js';
import type { Runner } from '../runner.js';

const reports = junitReports('**/target/{surefire,failsafe}-reports/TEST-*.xml');

/** Of a module. The line of one class goes on with its time. */
const SUMMARY = /^(?:\[\w+\] )?Tests run: \d+, Failures: (\d+), Errors: (\d+), Skipped: \d+(?:, Flakes: \d+)?$/;
const MAX_FILTERS = 200;

/** Surefire writes its reports by default. Its settings are system properties, so they fit in MAVEN_OPTS. */
export const runner: Runner = {
  canNarrow: true,
  readsOutput: 'both',
  prepare(run) {
    const classes = [...new Set(run.selection?.map(({ suite }) => suite))];
    const isNarrowed =
      classes.length > 0 && classes.length <= MAX_FILTERS && classes.every((name) => /^[\w.]+$/.test(name));
    const others = run.leftOut.flatMap((path) => /src\/test\/\w+\/(.*)\.\w+$/.exec(path)?.[1] ?? []);
    // Surefire leaves nested classes out only while it has no other exclusions.
    const excludes = join(run.folder, 'excludes');
    if (others.length > 0) writeFileSync(excludes, ['**/*$*', ...others.map((name) => `${name}.java`)].join('\n'));
    const options = [
      others.length > 0 && `-Dsurefire.excludesFile=${excludes}`,
      run.env.MAVEN_OPTS,
      '-Dmaven.build.cache.enabled=false',
      run.keepGoing && '-Dmaven.test.failure.ignore=true',
      isNarrowed && `-Dtest=${classes} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`,
    ];
    run.env.MAVEN_OPTS = options.filter(Boolean).join(' ');
    return reports.prepare(run);
  },
  async read(run, sink) {
    // A class that is cut short writes no report, so only the output tells.
    for await (const line of run.output()) {
      if (line.includes('The forked VM terminated')) sink.gap('a test ended its Java process');
      if (/^\[ERROR\] .*COMPILATION ERROR/.test(line)) sink.gap('a module does not compile');
      const [, failures, errors] = SUMMARY.exec(line) ?? [];
      if (failures === undefined) continue;
      sink.summary(Number(failures) + Number(errors));
      if (Number(failures) + Number(errors) > 0) sink.exit({ code: 1, hasFailure: true });
    }
    return reports.read(run, sink);
  },
};
