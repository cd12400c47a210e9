import { counted } from '../../../core/text.js';
import type { ReportedTest, Runner } from '../runner.js';

const RESULT = /^ *\d+\/(\d+) Test +#\d+: (.+?) \.* *(Passed(?= +[\d.]+ sec$)|\*\*\*.+)/;

/** Reads ctest's own list, because `make test` and `cmake --build` start ctest by its full path. */
export const runner: Runner = {
  canNarrow: false,
  readsOutput: 'stdout',
  step: /^(\S*\/)?ctest\b|^(make|ninja)\b.* test\b|^cmake\b.* (-t|--target) test\b/,
  prepare({ env }) {
    env.CTEST_OUTPUT_ON_FAILURE = '1';
  },
  async read(run, sink) {
    const tests: (ReportedTest & { message: string })[] = [];
    const running = new Set<string>();
    let [left, hasReported, isInOutput] = [0, false, false];
    for await (const line of run.output()) {
      const [, total, name, word] = RESULT.exec(line) ?? [];
      const [, started, failed] = /^ +Start +\d+: (.+)|^\d+% tests passed, (\d+) /.exec(line) ?? [];
      const last = tests.at(-1);
      if (name && word) {
        running.delete(name);
        left = (left || Number(total)) - 1;
        const status = word === 'Passed' ? 'passed' : /Skipped|Disabled/.test(word) ? 'skipped' : 'failed';
        tests.push({ suite: '', name, status, message: '' });
        [hasReported, isInOutput] = [true, status === 'failed'];
      } else if (started !== undefined || failed !== undefined) {
        if (started === undefined) sink.summary(Number(failed));
        else running.add(started);
        [hasReported, isInOutput] = [true, false];
      } else if (last && isInOutput && last.message.length < 4000) last.message += `${line}\n`;
    }
    for (const test of tests) sink.test(test);
    for (const name of running) sink.test({ suite: '', name, status: 'failed', message: 'The test did not finish.' });
    if (left + running.size > 0) sink.gap(`ctest stopped with ${counted(left || running.size, 'test')} to go`);
    return hasReported;
  },
};
