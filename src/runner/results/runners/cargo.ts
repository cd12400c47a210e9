import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { glob } from 'tinyglobby';
import { counted } from '../../../core/text.js';
import { namesToSkip, standInFor } from '../helpers.js';
import { reportsIn, untilExit } from '../lines.js';
import type { ReportedTest, ReportingRun, ResultSink, Runner } from '../runner.js';

const MAX_FILTERS = 500;
const DOCTEST = ' (doctest)';

/** Stable Rust has plain output only. A stand-in for `cargo` keeps its two streams in order, and adds --no-fail-fast. */
export const runner: Runner = {
  canNarrow: true,
  async prepare(run) {
    standInFor(run, 'cargo', 'cargo.sh');
    const skipped = run.leftOut.length > 0 ? namesToSkip(run, await declaredTests(run)) : [];
    if (skipped.length > 0)
      writeFileSync(join(run.folder, 'filter'), `--exact ${skipped.map((name) => `--skip ${name}`).join(' ')}`);
    const names = [...new Set(run.selection?.map(({ suite, name }) => (name.endsWith(DOCTEST.trim()) ? suite : name)))];
    if (names.length > 0 && names.length <= MAX_FILTERS && !names.includes(''))
      writeFileSync(join(run.folder, 'filter'), names.join(' '));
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

/** The names that each file's tests are likely to have. A test that is named otherwise runs in every shard. */
async function declaredTests({ checkout }: ReportingRun): Promise<[name: string, file: string][]> {
  const found = await Promise.all(
    checkout.onHost.sources.map((cwd) => glob('**/*.rs', { cwd, followSymbolicLinks: false })),
  );
  return [...new Set(found.flat())].flatMap((file) => {
    const place = checkout.locate(file);
    const text = place ? readFileSync(place, 'utf8') : '';
    const inCrate = /(?:^|\/)(?:src|tests\/[^/]+)\/(.*?)(?:(?:^|\/|\b)(?:mod|lib|main))?\.rs$/.exec(file)?.[1] ?? '';
    const modules = [...inCrate.split('/'), /#\[cfg\(test\)\]\s*mod (\w+) \{/.exec(text)?.[1]].filter(Boolean);
    const names = [...text.matchAll(/test\][^{]*?\bfn (\w+)/g)].map(([, name]) => [...modules, name].join('::'));
    return names.filter((name) => /^[\w:]+$/.test(name)).map((name): [string, string] => [name, file]);
  });
}

type Target = Pick<ReportedTest, 'suite' | 'file' | 'isInline'>;

/** One "running N tests" and what follows it. */
interface Binary {
  expected: number;
  /** The word after each name. A child process can hide it, or print one of its own there. */
  words: Map<string, string | undefined>;
  /** The closing list of failures, which comes after all that tests print. */
  failures: Set<string>;
  messages: Map<string, string>;
  /** Past the list of outcomes, where what the tests printed is repeated. */
  section?: string;
}

const MODE = / - (should panic|compile( fail)?)$/;

async function readReport(lines: AsyncIterable<string>, sink: ResultSink): Promise<void> {
  /** The test program that runs, and what it has printed outside a harness. */
  let program: { target: Target; hasHarness: boolean; hasFailure: boolean; output: string } | undefined;
  let binary: Binary | undefined;
  let buildError: string | undefined;
  let [hasRun, hasFailure] = [false, false];
  const endBinary = (summary?: { failed: number; ignored: number }) => {
    if (binary && program && reportBinary(binary, program.target, summary, sink)) program.hasFailure = true;
    binary = undefined;
  };
  // A program without a harness has only its exit code, and one with a harness can fail after its last test.
  const endProgram = (hasFailed: boolean) => {
    endBinary();
    if (program && (hasFailed ? !program.hasFailure : !program.hasHarness))
      sink.test({ ...program.target, name: '', status: hasFailed ? 'failed' : 'passed', message: program.output });
    hasFailure ||= hasFailed;
    program = undefined;
  };
  let hasExited = false;
  const hasReportedFailure = () => {
    hasExited = true;
    return hasFailure || Boolean(program?.hasFailure);
  };
  for await (const line of untilExit(lines, sink, hasReportedFailure)) {
    const target = binary?.section === undefined ? targetIn(line) : undefined;
    const expected = /^running (\d+) tests?$/.exec(line)?.[1];
    const [, failed, ignored] = /^test result: \w+\. \d+ passed; (\d+) failed; (\d+) ignored/.exec(line) ?? [];
    if (target) {
      endProgram(false);
      [program, hasRun] = [{ target, hasHarness: false, hasFailure: false, output: '' }, true];
    } else if (binary?.section === undefined && /error: (doc)?test failed, to rerun pass/.test(line)) endProgram(true);
    else if (binary && failed) endBinary({ failed: Number(failed), ignored: Number(ignored) });
    else if (binary) readLine(line, binary);
    else if (program && expected) {
      program.hasHarness = true;
      binary = { expected: Number(expected), words: new Map(), failures: new Set(), messages: new Map() };
    } else if (program) program.output = `${program.output}${line}\n`.slice(-2000);
    else buildError ??= /^error.*/.exec(line)?.[0];
  }
  if (hasExited) endProgram(false);
  else endBinary();
  if (!hasRun) sink.gap(buildError ?? 'cargo ran no test binary');
}

function targetIn(line: string): Target | undefined {
  const [, isUnit, file, program] = / {5}Running (unittests )?(.+?) \((.*-[0-9a-f]{16})\)$/.exec(line) ?? [];
  // A binary's name ends in a hash.
  if (program && isUnit) return { suite: basename(program).replace(/-[0-9a-f]{16}$/, ''), isInline: true };
  if (file) return { suite: file, file };
  return line.startsWith('   Doc-tests ') ? { suite: '', isInline: true } : undefined;
}

function readLine(line: string, binary: Binary): void {
  const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
  if (heading || line === 'failures:' || line === 'successes:') {
    binary.section = heading ?? line;
    binary.failures.clear();
  } else if (binary.section === undefined) {
    // A harness of the project's own may pad the names, and put a kind before them.
    const [, name, word] =
      /test (?:\[[\w-]+\] +)?(\S+|\S+ - .*?)(?: - (?:should panic|compile(?: fail)?))? +\.\.\. (ok$|FAILED|ignored)?/.exec(
        line,
      ) ?? [];
    if (name) binary.words.set(name.replace(MODE, ''), word);
  } else if (binary.section === 'failures:') {
    if (line.trim()) binary.failures.add(line.trim().replace(MODE, ''));
  } else if (!line.startsWith('note: run with')) {
    binary.messages.set(binary.section, `${binary.messages.get(binary.section) ?? ''}${line}\n`.slice(0, 4000));
  }
}

/** Without a summary the binary was cut short, and only the words are left to go by. Gives whether a test failed. */
function reportBinary(
  { expected, words, failures, messages }: Binary,
  target: Target,
  summary: { failed: number; ignored: number } | undefined,
  sink: ResultSink,
): boolean {
  const statuses = [...new Set([...words.keys(), ...failures])].map((title) => {
    const word = words.get(title);
    const hasFailed = summary ? failures.has(title) : word === 'FAILED' || !word;
    const status = hasFailed ? 'failed' : word === 'ignored' && summary?.ignored !== 0 ? 'skipped' : 'passed';
    // A doctest's name holds its line number.
    const [, source, item] = /^(\S+) - (.*?) ?\(line \d+\)$/.exec(title) ?? [];
    const named = source
      ? { suite: source, name: `${item}${DOCTEST}`.trim(), isInline: true }
      : { ...target, name: title };
    sink.test({ ...named, status, message: messages.get(title) });
    return status;
  });
  const what = target.suite || 'the doctests';
  if (!summary || statuses.length < expected)
    sink.gap(`${what} stopped after ${statuses.length} of ${counted(expected, 'test')}`);
  sink.summary(summary?.failed ?? 0);
  if (summary && summary.ignored > statuses.filter((status) => status === 'skipped').length)
    sink.miscounted(`other output hides which tests of ${what} were ignored`);
  return statuses.includes('failed');
}
