// Reports the exit code of a Node process that prints TAP, so that it can be told from the rest of the script.
import { isMainThread } from 'node:worker_threads';
import { atExit, entryMatching, leaveChildrenAlone, openReport, reportExit } from './shared.js';

const TAP_LINE = /^(TAP version \d+|1\.\.\d+|(not )?ok\b)/m;

// A package manager only passes on what its scripts print.
if (isMainThread && !process.env.NODE_TEST_CONTEXT && !entryMatching(/\/(npm|npx|pnpm|yarn|corepack)[^/]*$/)) {
  const { stdout } = process;
  const write = stdout.write as (...args: unknown[]) => boolean;
  let [isProducer, hasFailure] = [false, false];
  stdout.write = function (this: unknown, ...args: unknown[]) {
    const text = String(args[0]);
    hasFailure ||= /^\s*not ok\b(?!.*# *(TODO|SKIP))/im.test(text);
    if (!isProducer && TAP_LINE.test(text)) {
      isProducer = true;
      leaveChildrenAlone();
      const report = openReport();
      atExit((code) => {
        report({ event: 'end', failed: Number(hasFailure && code !== 0) });
        reportExit(report, code, true);
      });
    }
    return write.apply(this, args);
  };
}
