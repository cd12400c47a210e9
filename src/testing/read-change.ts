import { isUtf8 } from 'node:buffer';
import { diffLines } from 'diff';
import type { PathChange, StrengthRemark } from '../core/generated/types.js';
import { type FileState, idOf, kindOf, modeOf } from '../core/objects/file-state.js';
import { stateOfContent } from '../core/objects/ids.js';
import { coveredPaths } from '../core/policy/globs.js';
import type { TestJob } from '../core/runs/job.js';
import { withTestsOf } from '../core/strength/inline.js';
import { type Reading, remarksOn, touchedFunctions } from '../core/strength/reading.js';
import { type EditedSource, type TestCase, withReplacements } from '../core/strength/source.js';
import { addedShortcuts } from '../core/strength/suspects.js';
import { fieldsOf, gitOrNo } from '../git/process.js';
import type { Repository } from '../git/repository.js';
import { storeBlobs } from '../git/write/commits.js';
import { languageOf, mayHaveInlineTests, readSource, unparsed } from '../syntax/read.js';

const MAX_SOURCE_BYTES = 512 * 1024;
const FILES_AT_ONCE = 50;
const MAX_OTHER_FILES = 20;

const GENERATED =
  /[.-](min|bundle|generated|gen|pb)\.\w+$|_(pb2(_grpc)?|generated|gen)\.\w+$|(^|\/)(dist|vendor|node_modules|__generated__|generated)\//;
const OTHER_CODE = /\.(c|cc|cpp|cxx|h|hpp|cs|kt|scala|groovy|swift|rb|php|sh|vue|svelte|astro|lua|dart|ex|zig)$/;
/** Runners collect these by name, whatever `testPaths` says. */
const TEST_NAME = /[._-](test|spec)\.[cm]?[jt]sx?$|(^|\/)(test_[^/]*|tests?|[^/]*_test)\.(py|go|rs)$|(^|\/)src\/test\//;
/** Inputs of tests, which are often broken on purpose. */
const TEST_DATA = /(^|\/)(testdata|_*fixtures?_*)\//;

type Job = Pick<TestJob, 'edits' | 'baseCommit'> & { settings: Pick<TestJob['settings'], 'testPaths'> };

/** Reads both sides of each edited file, and stores the mixed and stubbed versions that the runs may ask for. */
export async function readChange(repository: Repository, job: Job): Promise<Reading> {
  const isInTestPaths = coveredPaths(job.settings.testPaths);
  const isTest = (path: string) => isInTestPaths(path) || TEST_NAME.test(path);
  const [files, unread]: [EditedSource[], StrengthRemark[]] = [[], []];
  const faultOf = ({ path }: PathChange) => {
    if (!languageOf(path)) return OTHER_CODE.test(path) ? 'language' : 'no code';
    if (TEST_DATA.test(path) && !/\.(test|spec)\.\w+$/.test(path)) return 'no code';
    return GENERATED.test(path) && !/(^|\/)test_[^/]*$/.test(path) ? 'generated' : undefined;
  };
  // Git reads the next files while these are parsed.
  for (let at = 0; at < job.edits.length; at += FILES_AT_ONCE) {
    const some = job.edits.slice(at, at + FILES_AT_ONCE);
    const read = await Promise.all(some.map((edit) => faultOf(edit) ?? readEdit(repository, edit, isTest(edit.path))));
    for (const [index, { path, after }] of some.entries()) {
      const file = read[index];
      if (typeof file === 'object') files.push(file);
      else if (file !== 'no code' && after !== null) unread.push({ code: 'unread-file', path, how: file });
    }
    await repository.request.stopIfCancelled();
  }
  const { remarks, addedTests, editedTests } = remarksOn(
    files,
    await testsNamingShortcuts(repository, job, files, isTest),
  );

  const blobs: Buffer[] = [];
  const edits = new Map(job.edits.map((edit) => [edit.path, edit]));
  const stateOf = (path: string, text: string) => {
    const { before, after } = edits.get(path) as PathChange;
    const [state, bytes] = [after ?? before ?? '', Buffer.from(text)];
    blobs.push(bytes);
    return stateOfContent(modeOf(state), bytes, idOf(state));
  };
  const inline: Reading['inline'] = new Map();
  for (const { path, before, after } of files) {
    const old = after && withTestsOf(after, before);
    if (!after || old === undefined || old === after.text) continue;
    const onlyTests = { ...after, text: '', inline: [] };
    inline.set(path, {
      withOldTests: stateOf(path, old),
      withNewTests: stateOf(path, withTestsOf(before ?? onlyTests, after)),
    });
  }
  const touched = new Map(
    files.map((file) => [
      file.path,
      { text: file.after?.text ?? '', stubs: touchedFunctions(file).flatMap(({ stubs }) => (stubs ? [stubs] : [])) },
    ]),
  );
  const hasStubs = addedTests.length > 0 && [...touched.values()].some(({ stubs }) => stubs.length > 0);
  const stubbed = (hasStubs ? ([0, 1] as const) : []).map((kind) =>
    job.edits.map((edit) => {
      const { text = '', stubs = [] } = touched.get(edit.path) ?? {};
      return stubs.length > 0
        ? {
            ...edit,
            after: stateOf(
              edit.path,
              withReplacements(
                text,
                stubs.map((pair) => pair[kind]),
              ),
            ),
          }
        : edit;
    }),
  );
  await storeBlobs(repository, blobs);
  return { remarks: [...remarks, ...unread], files, addedTests, editedTests, inline, stubbed };
}

async function readEdit(
  repository: Repository,
  edit: PathChange,
  isTestFile: boolean,
): Promise<EditedSource | NonNullable<StrengthRemark['how']>> {
  const { path } = edit;
  const [old, now] = await Promise.all(
    [edit.before, edit.after].map((state) => (state === null ? undefined : textAt(repository, state))),
  );
  const fault = now?.fault ?? old?.fault;
  if (fault) return fault;
  const lines = isTestFile ? changedLines('', '') : changedLines(old?.text ?? '', now?.text ?? '');
  // Of code, only the new lines matter, and any inline tests.
  const isWhole = isTestFile || [old, now].some((side) => mayHaveInlineTests(path, side?.text ?? ''));
  const after = now && (await readSource(path, now.text, isTestFile, isWhole ? undefined : lines.addedLines));
  const before = old && isWhole ? await readSource(path, old.text, isTestFile) : undefined;
  if ((now && !after) || (old && isTestFile && !before)) return 'syntax';
  const lineAt = (position: number) => after?.text.slice(0, position).split('\n').length ?? 0;
  for (const { start, end } of after?.inline.filter(({ isFree }) => isFree) ?? [])
    for (let at = lineAt(start), last = lineAt(end); at <= last; at++) lines.addedLines.delete(at);
  return { path, isTestFile, before: before ?? (old && unparsed(old.text)), after, ...lines };
}

async function textAt(
  { objects }: Repository,
  state: FileState,
): Promise<{ text: string; fault?: 'large' | 'encoding' }> {
  const bytes = kindOf(state) === 'file' ? await objects.blobWithin(idOf(state), MAX_SOURCE_BYTES) : undefined;
  if (!bytes) return { text: '', fault: 'large' };
  // A mutant is written back as UTF-8, and must differ from the file in nothing else.
  return { text: bytes.toString(), fault: bytes.includes(0) || !isUtf8(bytes) ? 'encoding' : undefined };
}

function changedLines(before: string, after: string): Pick<EditedSource, 'addedLines' | 'removedLines'> {
  const added = new Set<number>();
  const linesOf = (text: string) => text.split('\n').map((line) => line.trim());
  const parts = diffLines(before, after, {
    maxEditLength: 2000,
    stripTrailingCr: true,
    ignoreWhitespace: true,
  }) ?? [
    { added: false, removed: true, count: 0, value: before },
    { added: true, removed: false, count: linesOf(after).length, value: '' },
  ];
  let line = 1;
  for (const { added: isAdded, count } of parts.filter(({ removed }) => !removed)) {
    for (let at = 0; isAdded && at < count; at++) added.add(line + at);
    line += count;
  }
  return { addedLines: added, removedLines: parts.flatMap(({ removed, value }) => (removed ? linesOf(value) : [])) };
}

/** The test that a special case is written for is often one that the target already has. */
async function testsNamingShortcuts(
  repository: Repository,
  { baseCommit }: Job,
  files: EditedSource[],
  isTest: (path: string) => boolean,
): Promise<TestCase[]> {
  const literals = addedShortcuts(files).map(({ results }) => results[0]?.replace(/^"|"$/g, '') ?? '');
  const patterns = [...new Set(literals)]
    .filter((literal) => /^[^\n\0]+$/.test(literal))
    .slice(0, 50)
    .flatMap((literal) => ['-e', literal]);
  if (patterns.length === 0) return [];
  const { tree } = await repository.objects.commit(baseCommit);
  const found = await gitOrNo(repository, ['grep', '-lzIF', '--full-name', ...patterns, baseCommit]);
  const paths = fieldsOf(found ?? '').map((name) => name.slice(baseCommit.length + 1));
  const wanted = paths.filter((path) => isTest(path) && languageOf(path) && !files.some((file) => file.path === path));
  const tests: TestCase[] = [];
  for (const [path, state] of await repository.objects.statesAt(tree, wanted.slice(0, MAX_OTHER_FILES))) {
    const source = await readSource(path, (await textAt(repository, state)).text, true);
    tests.push(...(source?.tests ?? []));
  }
  return tests;
}
