import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import sax, { type Tag } from 'sax';
import { glob } from 'tinyglobby';
import { isFailure } from '../../core/runs/results.js';
import { counted } from '../../core/text.js';
import { realLocation } from '../../system/files.js';
import type { ReportedTest, ReportingRun, ResultSink, Runner } from './runner.js';

/** Reads the JUnit XML that a command writes where `pattern` says. */
export function junitReports(pattern: string): Pick<Runner, 'prepare' | 'read'> {
  const matches = async ({ checkout }: ReportingRun) => {
    const options = {
      cwd: checkout.onHost.written,
      dot: true,
      followSymbolicLinks: false,
      expandDirectories: false,
      ignore: ['**/.git'],
    };
    const found = await glob(
      pattern,
      pattern.includes('node_modules') ? options : { ...options, ignore: ['**/{.git,node_modules}'] },
    );
    // A report that the tree brings is not believed, and neither is one that a link leads to.
    return found
      .filter((path) => checkout.locate(path) === undefined)
      .map((path) => join(checkout.onHost.written, path))
      .filter((file) => realLocation(file) === file)
      .sort();
  };
  return {
    async prepare(run) {
      // Nor one that setup has left.
      for (const file of await matches(run)) rmSync(file);
    },
    async read(run, sink) {
      const files = await matches(run);
      for (const file of files)
        await readReport(relative(run.checkout.onHost.written, file), run.open(file) ?? [], sink);
      return files.length > 0;
    },
  };
}

const OUTCOMES: Record<string, ReportedTest['status']> = { failure: 'failed', error: 'failed', skipped: 'skipped' };

// A class path in one attribute is longer than the parser's own limit. All reports together have one of gate's.
Object.assign(sax, { MAX_BUFFER_LENGTH: Number.POSITIVE_INFINITY });

async function readReport(file: string, text: AsyncIterable<string> | string[], sink: ResultSink): Promise<void> {
  const parser = sax.parser(true);
  /** Each with the number of failures that its own summary counts, and how many had been read when it began. */
  const suites: { name: string; declared: number; before: number }[] = [];
  let current: (ReportedTest & { message: string }) | undefined;
  let [inFailure, isEmpty, failures] = [false, true, 0];
  let fault: string | undefined;
  parser.onopentag = (tag) => {
    const { name, attributes } = tag as Tag;
    const suite = suites.at(-1)?.name ?? '';
    isEmpty = false;
    if (name === 'testsuite') {
      const declared = (Number(attributes.failures) || 0) + (Number(attributes.errors) || 0);
      suites.push({ name: attributes.name ?? '', declared, before: failures });
    }
    if (name === 'testcase') current = testOf(attributes, suite);
    if (/^(failure|error|flaky(Failure|Error))$/.test(name)) failures++;
    if (current && name.startsWith('flaky')) current.isFlaky = true;
    const status = Object.hasOwn(OUTCOMES, name) ? OUTCOMES[name] : undefined;
    if (!current && status === 'failed') sink.test({ suite, name: '', status, message: attributes.message });
    if (!current || !status || isFailure(current)) return;
    const isExpected = status === 'skipped' && /^(pytest\.xfail|todo)$/.test(attributes.type ?? '');
    Object.assign(current, { status: isExpected ? 'expected-failure' : status, message: attributes.message ?? '' });
    // pytest names a file that it can't load as a test with no class.
    if (attributes.message === 'collection failure')
      Object.assign(current, { suite: current.name, name: '', file: pathOfClass(current.name), status: 'unloadable' });
    inFailure = current.message === '';
  };
  parser.ontext = (words) => {
    if (current && inFailure && current.message.length < 4000) current.message += words;
  };
  parser.oncdata = parser.ontext;
  parser.onclosetag = (name) => {
    inFailure = false;
    const { declared = 0, before = 0 } = (name === 'testsuite' && suites.pop()) || {};
    if (declared > failures - before)
      sink.miscounted(`${file} counts ${counted(declared, 'failure')} in a suite, and lists ${failures - before}`);
    if (name !== 'testcase' || !current) return;
    if (current.name === '' && current.status === 'passed')
      sink.gap(`${file} has a test without a name, as an aborted run leaves`);
    else sink.test(current);
    current = undefined;
  };
  parser.onerror = ({ message }) => {
    fault ??= message.split('\n')[0];
    parser.resume();
  };
  for await (const chunk of text) parser.write(chunk);
  parser.close();
  if (isEmpty || fault) sink.gap(`${file} is not whole XML: ${fault ?? 'it is empty'}`);
}

const pathOfClass = (name: string) =>
  /^[\w.$]+$/.test(name) ? name.replace(/\$.*/, '').replaceAll('.', '/') : undefined;

function testOf({ classname, name = '', file, status }: Record<string, string | undefined>, outerSuite: string) {
  const suite = classname || outerSuite;
  // What JUnit itself calls the failure of a whole class.
  const isWhole =
    (name === classname && /^[\w.$]+\.[A-Z]\w*$/.test(name)) ||
    name === 'initializationError' ||
    name === 'classMethod';
  // A row's number is left out: `adds[2]`, `adds[2: km]`, `[2] km`, and pytest's `test_adds[case2]`.
  const [, own = name, row = ''] = /^(.*?\S)(\[.*\])$/s.exec(name) ?? [];
  const isNumbered = /^\[\d+[\]:]|[[-][a-z_]+\d+[\]-]/.test(row) || /^\[\d+\]/.test(own);
  return {
    suite,
    name: isWhole ? '' : own.replace(/^\[\d+\]/, '[…]'),
    row: isNumbered ? /^\[\d+: *(.*)\]$/s.exec(row)?.[1]?.replace(/^.*$/s, '[$&]') : row,
    position: isNumbered ? name : undefined,
    file: file ?? pathOfClass(suite),
    status: status === 'notrun' || status === 'disabled' ? ('skipped' as const) : ('passed' as const),
    message: '',
  };
}
