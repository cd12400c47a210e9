// Which of a run's tests are the change's own work.
import type { Located } from '../../strength/successors.js';
import { splitForRuns, type TestJob } from '../job.js';
import { sizeOf, type TestOutcome, testIdOf } from '../results.js';
import type { ObservedRun } from '../run.js';
import { failureAround, isInFiles, pathsOf, seenIn } from './seen.js';

export type Named = Pick<Located, 'name' | 'ownName' | 'path'>;

/** What a runner fills in: `${x}`, `%s` and `$row.name`. */
const PLACEHOLDER = /\$\{.*?\}|%[a-z#]|\$\w+(?:\.\w+)*/;

/** Runners add suites before a test's name, and rows after it. */
export function isOutcomeOf({ ownName, path }: Omit<Named, 'name'>, test: TestOutcome): boolean {
  const parts = ownName.split(PLACEHOLDER);
  const last = parts.at(-1) ?? '';
  return (
    parts.every((part) => test.name.includes(part)) &&
    !/^\w/.test(test.name.slice(test.name.lastIndexOf(last) + last.length)) &&
    (test.file === null || isInFiles([path])(test))
  );
}

const literalsOf = ({ ownName }: Named) => ownName.split(PLACEHOLDER).filter(Boolean);

const wordsOf = (name: string) =>
  name
    .split(/::|[\s.>›]/)
    .filter(Boolean)
    .join(' ');

/** Where a test is written. Of the titles that fit, its own reaches furthest in its name, and is the longest. */
export function writtenAs<T extends Named>(written: T[], test: TestOutcome): T[] {
  const fitting = written.filter((one) => isOutcomeOf(one, test));
  const endOf = (one: T) => Math.max(0, ...literalsOf(one).map((part) => test.name.lastIndexOf(part) + part.length));
  const compare = (a: T, b: T) => endOf(b) - endOf(a) || literalsOf(b).join('').length - literalsOf(a).join('').length;
  const [best] = fitting.toSorted(compare);
  const tied = fitting.filter((one) => best && compare(best, one) === 0);
  // Two suites of one file may each have a test of this title.
  const inItsSuite = tied.filter(({ name }) => wordsOf(name) === wordsOf(test.name));
  return inItsSuite.length > 0 ? inItsSuite : tied;
}

/** Gives the places in the edited files where a test may be written. */
export function placeFinder({ reading }: TestJob): (test: TestOutcome) => (Named & { isEdited: boolean })[] {
  const [edited, added] = [new Set<object>(reading?.editedTests), new Set<object>(reading?.addedTests)];
  const written = (reading?.files ?? []).flatMap(({ path, after }) =>
    (after?.tests ?? []).flatMap((test) => {
      const one = { path, name: test.name, ownName: test.ownName, isEdited: edited.has(test) };
      // A title such as `%s` fits every name, and the baseline tells which tests are new.
      return test.isHelper || (added.has(test) && literalsOf(one).length === 0) ? [] : one;
    }),
  );
  return (test) => writtenAs(written, test);
}

/** Tells a test that the change may have added or edited. In a file that was not read, that is every test. */
export function editedTestFinder(job: TestJob): (test: TestOutcome) => boolean {
  const { reading } = job;
  const read = new Set(reading?.files.map(({ path }) => path));
  const isInUnread = isInFiles(pathsOf(job.edits).filter((path) => !read.has(path)));
  const isInEdited = isInFiles(pathsOf(splitForRuns(job).tests));
  const isBesideHelper = isInFiles(reading?.editedTests.flatMap(({ isHelper, path }) => (isHelper ? path : [])) ?? []);
  const placesOf = placeFinder(job);
  const isEdited = (test: TestOutcome) => placesOf(test).some((place) => place.isEdited);
  return (test) => isInUnread(test) || isBesideHelper(test) || (test.name === '' ? isInEdited(test) : isEdited(test));
}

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
