import { counted } from '../../../core/text.js';
import type { ReportedTest, Runner } from '../runner.js';

const RESULT = /^ *\d+\/(\d+) Test +#\d+: (.+?) \.* *(Passed(?= +[\d.]+ sec$)|\*\*\*.+)/;

/** Reads ctest's own list, because `make test` and `cmake --build` start ctest by its full path. */
export const runner: Runner = {
  canNarrow: false,
  readsOutput: 'stdout',
  prepare({ env }) {
    env.CTEST_OUTPUT_ON_FAILURE = '1';
  },
  async read(run, sink) {
    const tests: (ReportedTest & { message: string })[] = [];
    let [left, hasReported, isInOutput] = [0, false, false];
    for await (const line of run.output()) {
      const [, total, name, word] = RESULT.exec(line) ?? [];
      const last = tests.at(-1);
      if (name && word) {
        left = (left || Number(total)) - 1;
        const status = word === 'Passed' ? 'passed' : /Skipped|Disabled/.test(word) ? 'skipped' : 'failed';
        tests.push({ suite: '', name, status, message: '' });
        [hasReported, isInOutput] = [true, status === 'failed'];
      } else if (/^ +Start +\d+: |^\d+% tests passed/.test(line)) isInOutput = false;
      else if (last && isInOutput && last.message.length < 4000) last.message += `${line}\n`;
    }
    for (const test of tests) sink.test(test);
    if (left > 0) sink.gap(`ctest stopped with ${counted(left, 'test')} to go`);
    return hasReported;
  },
};
