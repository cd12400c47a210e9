import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { counted } from '../../../core/text.js';
import { standInFor } from '../helpers.js';
import { reportsIn, untilExit } from '../lines.js';
import type { ReportedTest, ResultSink, Runner } from '../runner.js';

const MAX_FILTERS = 500;
const DOCTEST = ' (doctest)';

/** Stable Rust has plain output only. A stand-in for `cargo` keeps its two streams in order, and adds --no-fail-fast. */
export const runner: Runner = {
  canNarrow: true,
  prepare(run) {
    standInFor(run, 'cargo', 'cargo.sh');
    const names = [...new Set(run.only?.map(({ suite, name }) => (name.endsWith(DOCTEST.trim()) ? suite : name)))];
    if (names.length > 0 && names.length <= MAX_FILTERS) writeFileSync(join(run.folder, 'filter'), names.join(' '));
  },
  async read(run, sink) {
    let hasReported = false;
    for (const lines of reportsIn(run)) {
      hasReported = true;
      await readReport(lines, sink);
    }
    return hasReported;
  },
};

/** One "running N tests" and what follows it. */
interface Binary {
  expected: number;
  /** Undefined where other output has hidden the word. */
  tests: Map<string, string | undefined>;
  messages: Map<string, string>;
  /** Past the list of outcomes, where what the tests printed is repeated. */
  section?: string;
}

async function readReport(lines: AsyncIterable<string>, sink: ResultSink): Promise<void> {
  let place: Pick<ReportedTest, 'suite' | 'file'> | undefined;
  let binary: Binary | undefined;
  let buildError: string | undefined;
  const end = (isWhole: boolean) => {
    if (binary && place) reportBinary(binary, place, isWhole, sink);
    binary = undefined;
  };
  for await (const line of untilExit(lines, sink)) {
    const [, isUnit, file, program] = /^ {5}Running (unittests )?(.+?) \((.*)\)$/.exec(line) ?? [];
    const expected = /^running (\d+) tests?$/.exec(line)?.[1];
    if (binary?.section === undefined && (program || line.startsWith('   Doc-tests '))) {
      end(false);
      // A binary's name ends in a hash.
      place =
        isUnit || !file ? { suite: basename(program ?? '').replace(/-[0-9a-f]{16}$/, '') } : { suite: file, file };
    } else if (!binary) {
      if (expected) binary = { expected: Number(expected), tests: new Map(), messages: new Map() };
      else buildError ??= /^error.*/.exec(line)?.[0];
    } else if (/^test result: \w+\. \d+ passed/.test(line)) end(true);
    else readLine(line, binary);
  }
  end(false);
  if (!place) sink.gap(buildError ?? 'cargo ran no test binary');
}

function readLine(line: string, binary: Binary): void {
  const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
  if (heading || line === 'failures:' || line === 'successes:') {
    binary.section = heading ?? '';
  } else if (binary.section === undefined) {
    const [, name, word] =
      /test (\S+|\S+ - .*?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok$|FAILED|ignored)?/.exec(line) ?? [];
    if (name) binary.tests.set(name.replace(/ - (should panic|compile( fail)?)$/, ''), word);
  } else if (binary.section === '') {
    // The closing list of failures.
    if (binary.tests.has(line.trim()) && binary.tests.get(line.trim()) === undefined)
      binary.tests.set(line.trim(), 'FAILED');
  } else if (!line.startsWith('note: run with')) {
    binary.messages.set(binary.section, `${binary.messages.get(binary.section) ?? ''}${line}\n`.slice(0, 4000));
  }
}

function reportBinary(
  { expected, tests, messages }: Binary,
  place: Pick<ReportedTest, 'suite' | 'file'>,
  isWhole: boolean,
  sink: ResultSink,
): void {
  for (const [title, word] of tests) {
    const status = word === 'ignored' ? 'skipped' : word === 'FAILED' || (!word && !isWhole) ? 'failed' : 'passed';
    // A doctest's name holds its line number.
    const [, source, item] = /^(\S+) - (.*?) ?\(line \d+\)$/.exec(title) ?? [];
    const named = source ? { suite: source, name: `${item}${DOCTEST}`.trim() } : { ...place, name: title };
    sink.test({ ...named, status, message: messages.get(title) });
  }
  if (!isWhole || tests.size < expected)
    sink.gap(`${place.suite || 'the doctests'} stopped after ${tests.size} of ${counted(expected, 'test')}`);
}
