import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { glob } from 'tinyglobby';
import { dig, parseJsonText } from '../../../core/input/document.js';
import { isInside } from '../../../system/files.js';
import { namesToSkip, standInFor } from '../helpers.js';
import { reportsIn, untilExit } from '../lines.js';
import { Reruns } from '../reruns.js';
import type { ReportedTest, ReportingRun, Runner } from '../runner.js';

const MAX_FILTERS = 500;

/** A stand-in for `go` adds -json to `go test` alone: in GOFLAGS it would change `go list` and `go env` too. */
export const runner: Runner = {
  canNarrow: true,
  async prepare(run) {
    standInFor(run, 'go', 'go.sh');
    const declared = run.leftOut.length > 0 ? [...(await testFilesOf(run))] : [];
    const skipped = namesToSkip(
      run,
      declared.map(([id, file]) => [id.replace(/.* /, ''), file]),
    );
    if (skipped.length > 0) writeFileSync(join(run.folder, 'skip'), `^(${skipped.join('|')})$`);
    const names = [...new Set(run.selection?.map(({ name }) => name.replace(/\/.*/s, '')))];
    if (names.length > 0 && names.length <= MAX_FILTERS && !names.includes(''))
      writeFileSync(join(run.folder, 'filter'), `^(${names.join('|')})$`);
  },
  async read(run, sink) {
    const files = await testFilesOf(run);
    const reruns = new Reruns(sink);
    let hasReported = false;
    for (const lines of reportsIn(run)) {
      hasReported = true;
      await readReport(lines, reruns, files);
    }
    reruns.finish();
    return hasReported;
  },
};

interface Package {
  /** The tests that have begun and not ended, with what they printed. The package's own output is under ''. */
  output: Map<string, string>;
  hasFailure: boolean;
  hasTests: boolean;
  /** The test binary has printed its last line. */
  hasSummary: boolean;
}

async function readReport(lines: AsyncIterable<string>, reruns: Reruns, files: Map<string, string>): Promise<void> {
  let isRerun = false;
  const sink = reruns.of(() => isRerun);
  const packages = new Map<string, Package>();
  let [buildOutput, hasFailure] = ['', false];
  const report = (suite: string, test: string, status: ReportedTest['status'], message?: string) =>
    // A repeated subtest gets a number, which shifts when one is added.
    sink.test({
      suite,
      name: test.replace(/#\d{2,}(?=\/|$)/g, ''),
      position: status === 'skipped' ? test : undefined,
      status,
      message,
      file: files.get(`${suite} ${test.replace(/\/.*/s, '')}`),
    });

  for await (const line of untilExit(lines, sink, () => hasFailure)) {
    isRerun ||= line === 'plangate: rerun' && buildOutput === '' && packages.size === 0;
    const event = line.startsWith('{') ? parseJsonText(line).value : undefined;
    const [action, suite = '', test = '', printed = ''] = ['Action', 'Package', 'Test', 'Output'].map((key) =>
      String(dig(event, key) ?? ''),
    );
    if (suite === '') {
      buildOutput = (buildOutput + (event ? printed : `${line}\n`)).slice(0, 4000);
      continue;
    }
    const state = packages.get(suite) ?? { output: new Map(), hasFailure: false, hasTests: false, hasSummary: false };
    packages.set(suite, state);
    state.hasTests ||= action === 'run';
    if (action === 'run') state.output.set(test, '');
    if (action === 'output' && /^(PASS|FAIL)\n/.test(printed) && !test) state.hasSummary = true;
    if (action === 'output' && !/^\s*(===|---) /.test(printed) && (!test || state.output.has(test)))
      state.output.set(test, ((state.output.get(test) ?? '') + printed).slice(0, 4000));
    const status =
      action === 'pass' ? 'passed' : action === 'fail' ? 'failed' : action === 'skip' ? 'skipped' : undefined;
    if (!status) continue;
    hasFailure ||= status === 'failed';
    const said = state.output.get(test);
    state.output.delete(test);
    if (test) {
      state.hasFailure ||= status === 'failed';
      report(suite, test, status, said);
      continue;
    }
    packages.delete(suite);
    const unfinished = [...state.output].filter(([name]) => !name.startsWith('Benchmark'));
    // After another test's panic, those that were waiting have not failed themselves.
    for (const [name, output] of state.hasFailure ? [] : unfinished)
      report(suite, name, 'failed', output || 'The test did not finish.');
    if (unfinished.length > 0 || (state.hasFailure && !state.hasSummary))
      sink.gap(`the tests of ${suite} were cut short`);
    else if (status === 'failed' && !state.hasFailure)
      report(
        suite,
        '',
        state.hasTests ? 'failed' : 'unloadable',
        /\[\w+ failed\]/.test(said ?? '') ? buildOutput : said,
      );
  }
  for (const [suite, { output }] of packages) {
    for (const [name, said] of output) if (name) report(suite, name, 'failed', said || 'The test did not finish.');
    sink.gap(`the tests of ${suite} were cut short`);
  }
}

/** Go names only a test's package. Its file tells an edited test from its neighbours when the package fails to build. */
async function testFilesOf({ checkout }: ReportingRun): Promise<Map<string, string>> {
  const options = { followSymbolicLinks: false, ignore: ['**/{vendor,node_modules}'] };
  const found = await Promise.all(
    checkout.onHost.sources.map((cwd) => glob(['**/go.mod', '**/*_test.go'], { ...options, cwd })),
  );
  const paths = [...new Set(found.flat())].filter((path) => checkout.locate(path));
  const textOf = (path: string) => readFileSync(checkout.locate(path) ?? '', 'utf8');
  const modules = paths
    .filter((path) => basename(path) === 'go.mod')
    .sort((a, b) => b.length - a.length)
    .map((path) => ({ folder: dirname(path), name: /^module\s+"?([^\s"]+)/m.exec(textOf(path))?.[1] ?? '' }));
  const files = new Map<string, string>();
  for (const path of paths) {
    const owner = modules.find(({ folder }) => isInside(folder, path));
    if (!owner) continue;
    const suite = join(owner.name, relative(owner.folder, dirname(path)));
    for (const [, name] of textOf(path).matchAll(/^func ((?:Test|Example|Fuzz)\w*)\(/gm))
      files.set(`${suite} ${name}`, path);
  }
  return files;
}
