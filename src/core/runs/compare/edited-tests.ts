// Which of a run's tests are the change's own work.
import type { Located } from '../../strength/successors.js';
import { splitForRuns, type TestJob } from '../job.js';
import { type Tally, type TestOutcome, testIdOf } from '../results.js';
import type { ObservedRun } from '../run.js';
import { failureAround, isInFiles, pathsOf, seenIn } from './seen.js';

/** What a runner fills in: `${x}`, `%s` and `$name`. */
const PLACEHOLDER = /\$\{.*?\}|%[a-z#]|\$\w+/;

/** Runners add suites before a test's name, and rows after it. */
export function isOutcomeOf({ ownName, path }: Pick<Located, 'ownName' | 'path'>, test: TestOutcome): boolean {
  const parts = ownName.split(PLACEHOLDER);
  const last = parts.at(-1) ?? '';
  return (
    parts.every((part) => test.name.includes(part)) &&
    !/^\w/.test(test.name.slice(test.name.lastIndexOf(last) + last.length)) &&
    (test.file === null || isInFiles([path])(test))
  );
}

/** Tells a test whose own text was read, and is new or edited. Of the names that fit, the longest is its own. */
export function ownEditFinder({ reading }: TestJob): (test: TestOutcome) => boolean {
  const edited = new Set<object>(reading?.editedTests);
  const written = (reading?.files ?? []).flatMap(({ path, after }) =>
    (after?.tests ?? []).flatMap((test) =>
      test.isHelper ? [] : { path, ownName: test.ownName, isEdited: edited.has(test) },
    ),
  );
  const lengthOf = ({ ownName }: { ownName: string }) => ownName.split(PLACEHOLDER).join('').length;
  return (test) => {
    const fitting = written.filter((one) => isOutcomeOf(one, test));
    const longest = Math.max(...fitting.map(lengthOf));
    return fitting.some((one) => one.isEdited && lengthOf(one) === longest);
  };
}

/** Tells a test that the change may have added or edited. In a file that was not read, that is every test. */
export function editedTestFinder(job: TestJob): (test: TestOutcome) => boolean {
  const { reading } = job;
  const read = new Set(reading?.files.map(({ path }) => path));
  const isInUnread = isInFiles(pathsOf(job.edits).filter((path) => !read.has(path)));
  const isInEdited = isInFiles(pathsOf(splitForRuns(job).tests));
  const isBesideHelper = isInFiles(reading?.editedTests.flatMap(({ isHelper, path }) => (isHelper ? path : [])) ?? []);
  const isEdited = ownEditFinder(job);
  return (test) => isInUnread(test) || isBesideHelper(test) || (test.name === '' ? isInEdited(test) : isEdited(test));
}

const sizeOf = (tally?: Tally) => (tally ? tally.passed + tally.failed + tally.skipped : 0);

/** Tells a test that the target lacks, as one that a row in a data file adds. One with a random name adds nothing. */
export function addedTestFinder(run: ObservedRun, baseline: ObservedRun | null): (test: TestOutcome) => boolean {
  const grown = new Map<string, boolean>();
  return (test) => {
    if (baseline?.outcome.ending !== 'complete' || test.name === '') return false;
    const [before, id] = [seenIn(baseline), testIdOf(test)];
    if (sizeOf(seenIn(run).tallies.get(id)) <= sizeOf(before.tallies.get(id)) || failureAround(before, test))
      return false;
    const countIn = ({ tests }: ObservedRun) =>
      tests.filter(({ suite, name }) => suite === test.suite && name !== '').length;
    if (!grown.has(test.suite)) grown.set(test.suite, countIn(run) > countIn(baseline));
    return grown.get(test.suite) === true;
  };
}
