import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import sax, { type Tag } from 'sax';
import { glob } from 'tinyglobby';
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

async function readReport(file: string, text: AsyncIterable<string> | string[], sink: ResultSink): Promise<void> {
  const parser = sax.parser(true);
  const suites: string[] = [];
  let current: (ReportedTest & { message: string }) | undefined;
  let inFailure = false;
  let fault: string | undefined = 'it is empty';

  parser.onopentag = (tag) => {
    const { name, attributes } = tag as Tag;
    if (fault === 'it is empty') fault = undefined;
    if (name === 'testsuite') suites.push(attributes.name ?? '');
    if (name === 'testcase') current = testOf(attributes, suites.at(-1) ?? '');
    const status = Object.hasOwn(OUTCOMES, name) ? OUTCOMES[name] : undefined;
    if (!current || !status || current.status === 'failed') return;
    // pytest names a file that it can't load as a test with no class.
    if (attributes.message === 'collection failure') Object.assign(current, { suite: current.name, name: '' });
    Object.assign(current, { status, message: attributes.message ?? '' });
    inFailure = current.message === '';
  };
  parser.ontext = (words) => {
    if (current && inFailure && current.message.length < 4000) current.message += words;
  };
  parser.oncdata = parser.ontext;
  parser.onclosetag = (name) => {
    inFailure = false;
    if (name === 'testsuite') suites.pop();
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
  if (fault) sink.gap(`${file} is not whole XML: ${fault}`);
}

function testOf({ classname, name = '', file, status }: Record<string, string | undefined>, outerSuite: string) {
  const suite = classname || outerSuite;
  // What JUnit itself calls the failure of a whole class.
  const isWhole =
    (name === classname && /^[\w.$]+\.[A-Z]\w*$/.test(name)) ||
    name === 'initializationError' ||
    name === 'classMethod';
  return {
    suite,
    // The rows of a parametrised test are compared as a group.
    name: isWhole ? '' : name.replace(/(?<=\S)\[.*\]$/s, '').replace(/^\[\d+\]/, '[…]'),
    file: file ?? (/^[\w.$]+$/.test(suite) ? suite.replace(/\$.*/, '').replaceAll('.', '/') : undefined),
    status: status === 'notrun' || status === 'disabled' ? ('skipped' as const) : ('passed' as const),
    message: '',
  };
}
