import { type FinalResults, Parser, type Result } from 'tap-parser';
import { dig } from '../../../core/input/document.js';
import { counted, toJson } from '../../../core/text.js';
import type { Checkout } from '../../checkout/checkout.js';
import { readEvents } from '../events.js';
import { preloadIntoNode } from '../helpers.js';
import type { ResultSink, Runner } from '../runner.js';

/** TAP on standard output. A script may print several streams, one after another. */
export const runner: Runner = {
  canNarrow: false,
  readsOutput: 'stdout',
  step: 'any',
  exitIsResult: true,
  prepare: (run) => preloadIntoNode(run, 'tap.cjs'),
  async read(run, sink) {
    let parser: Parser | undefined;
    let [hasPlan, hasReported] = [false, false];
    for await (const line of run.output()) {
      const isPlan = /^1\.\.\d+/.test(line);
      const beginsStream =
        /^TAP version \d+$/.test(line) ||
        (hasPlan && (isPlan || (/^(not )?ok 1\b/.test(line) && Boolean(parser?.count))));
      if (beginsStream || (!parser && (isPlan || /^(not )?ok\b|^# Subtest/.test(line)))) {
        parser?.end();
        parser = listen(new Parser(), [], sink, run.checkout);
        [hasPlan, hasReported] = [false, true];
      }
      hasPlan ||= isPlan;
      parser?.write(`${line}\n`);
    }
    parser?.end();
    await readEvents(run, sink);
    return hasReported;
  },
};

function listen(parser: Parser, titles: string[], sink: ResultSink, checkout: Checkout): Parser {
  let child: Parser | undefined;
  parser.on('child', (inner: Parser) => {
    child = listen(inner, [...titles, inner.name], sink, checkout);
  });
  parser.on('assert', ({ ok, name, skip, todo, diag }: Result) => {
    // The line that closes a subtest repeats what its own lines have said.
    const isSummary = Boolean(child?.count) && (ok || !child?.ok);
    child = undefined;
    if (isSummary) return;
    const title = [...titles, name || '(no name)'].filter(Boolean).join(' > ');
    // node:test names a file that has run no test by its path, and calls it a pass unless it failed to load.
    const isFile = name?.startsWith(`${checkout.path}/`);
    const status =
      skip || (ok && (todo || isFile))
        ? 'skipped'
        : ok
          ? 'passed'
          : todo
            ? 'expected-failure'
            : isFile
              ? 'unloadable'
              : 'failed';
    const said = dig(diag, 'error') ?? dig(diag, 'message');
    sink.test({
      suite: '',
      name: status === 'unloadable' ? '' : title,
      status,
      message: typeof said === 'string' ? said : diag ? toJson(diag) : undefined,
    });
  });
  parser.on('complete', ({ bailout, count, plan }: FinalResults) => {
    if (bailout) sink.gap(`the TAP stream bailed out${bailout === true ? '' : `: ${bailout}`}`);
    else if (plan.end === null || plan.comment === 'no tests found') sink.gap('the TAP stream has no plan');
    else if (count !== plan.end)
      sink.gap(`the TAP stream has ${count} of the ${counted(plan.end, 'test')} in its plan`);
  });
  return parser;
}
