// Which tests may go on failing, because they fail on the target too.
import { groupBy } from '../../group-by.js';
import type { Source } from '../../strength/source.js';
import { splitForRuns, type TestJob } from '../job.js';
import {
  failedTestsOf,
  isFailure,
  quarantineFinder,
  sizeOf,
  type Tally,
  type TestOutcome,
  testIdOf,
} from '../results.js';
import { type ObservedRun, type Steps, testRun } from '../run.js';
import { addedTestFinder, editedTestFinder, isOutcomeOf, type Named, placeFinder } from './edited-tests.js';
import { hasPassedIn, isInFiles, pathsOf, seenIn } from './seen.js';

/** What differs from one run to the next: lines and ports, times, threads and addresses, temporary files and UUIDs. */
const VARYING = [
  /[^\s'"]*\/(tmp|gate-\w+|plangate-[\w-]+\/\d+)\/[^\s'"/]+|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi,
  /(:|\bline )[\d.]+|[\d.]+ ?m?s\b|\d{4}-\d\d-\d\d[T ]\d+|\(\d+\) panicked|0x[\da-f]+/gi,
];

const lacksFile = ({ file, isInline }: TestOutcome) => file === null && isInline === true;

/** rustc and pytest list a failing doctest with its line numbers. */
const marginOf = (test: TestOutcome) => (lacksFile(test) ? /^[ \d]*(\||-->|= )/gm : /^\d{3,}\b(?=.*>>>)/gms);

const steadyPartOf = (test: TestOutcome) =>
  [...VARYING, marginOf(test)].reduce((text, pattern) => text.replace(pattern, '#'), test.message ?? '');

/** Cargo names no file for an inline test. But a doctest's suite is its file, and a unit test's name holds its module. */
function isLikelyIn(path: string, { suite, name }: TestOutcome): boolean {
  const [module = '', modules] = [/(\w+)(\/mod)?\.\w+$/.exec(path)?.[1], name.split(/::|\./)];
  if (suite.endsWith('.rs')) return `/${path}`.endsWith(`/${suite}`);
  return modules.includes(module) || (['lib', 'main', suite].includes(module) && modules.length <= 2);
}

/** Tells a test that an edit of its file may have reached. New tests beside it have not, if no line is gone. */
function rewriteFinder(job: TestJob): (test: TestOutcome) => boolean {
  const rewritten = (job.reading?.files ?? []).filter(({ path, isTestFile, before, after }) => {
    if (!isTestFile && !job.reading?.inline.has(path)) return false;
    const kept = new Set(after?.text.split('\n'));
    return before?.text.split('\n').some((line) => !kept.has(line));
  });
  const isInRewritten = isInFiles(rewritten.map(({ path }) => path));
  return (test) => isInRewritten(test) || (lacksFile(test) && rewritten.some(({ path }) => isLikelyIn(path, test)));
}

function keepsPieces({ reading }: TestJob, { path, name }: Named): boolean {
  const file = reading?.files.find((one) => one.path === path);
  const piecesIn = (source?: Source) =>
    source?.tests.flatMap((test) => (test.name === name ? test.pieces() : [])) ?? [];
  const [before, after] = [piecesIn(file?.before), groupBy(piecesIn(file?.after), (piece) => piece)];
  return before.length > 0 && before.every((piece) => after.get(piece)?.pop() !== undefined);
}

const failedRowsOf = ({ tests }: ObservedRun, test: TestOutcome) =>
  tests
    .filter((other) => other.name === test.name && testIdOf(other) === testIdOf(test))
    .flatMap((row, at) => (isFailure(row) ? (row.position ?? at) : []));

const isWithin = (outer: Named, inner: Named) =>
  inner === outer || inner.name.slice(0, -inner.ownName.length).startsWith(outer.name);

/** Tells a test whose own text is edited. A new row or subtest is no edit, if the run shows it. */
function ownEditFinder(job: TestJob, run: ObservedRun, baseline: ObservedRun): (test: TestOutcome) => boolean {
  const [placesOf, isAdded] = [placeFinder(job), addedTestFinder(run, baseline)];
  const newTests = run.tests.filter(isAdded);
  const grown = new Map<Named, boolean>();
  const hasOnlyGrown = (place: Named) => {
    const isItsOwn = (test: TestOutcome) =>
      isOutcomeOf(place, test) && placesOf(test).some((inner) => isWithin(place, inner));
    if (!grown.has(place)) grown.set(place, newTests.some(isItsOwn) && keepsPieces(job, place));
    return grown.get(place);
  };
  // Where an id has gained a row, only its place among them shows that the failing one is old.
  const mayBeNew = (test: TestOutcome) =>
    isAdded(test) && failedRowsOf(run, test).some((row) => !failedRowsOf(baseline, test).includes(row));
  return (test) =>
    placesOf(test).some(
      (place) =>
        place.isEdited &&
        (!lacksFile(test) || isLikelyIn(place.path, test)) &&
        (mayBeNew(test) || !hasOnlyGrown(place)),
    );
}

/** A test that the change edits is not among them. Where that is in doubt, it must fail with the same message. */
export function knownFailuresIn(job: TestJob, run: ObservedRun, baseline: ObservedRun | null): Set<string> {
  const failures = failedTestsOf(run.tests);
  if (job.settings.knownFailures !== 'note' || !baseline || failures.length === 0) return new Set();
  const [before, now] = [seenIn(baseline).tallies, seenIn(run).tallies];
  const [failedBefore, failedNow] = [baseline.tests.filter(isFailure), run.tests.filter(isFailure)];
  const [isEdited, isRewritten, mayBeEdited] = [
    ownEditFinder(job, run, baseline),
    rewriteFinder(job),
    editedTestFinder(job),
  ];
  const isInEditedTests = isInFiles(pathsOf(splitForRuns(job).tests));
  const isQuarantined = quarantineFinder(job.settings.quarantine);
  const known = failures.filter(([id, { failed, test }]) => {
    const earlier = before.get(id);
    if (!earlier || earlier.failed < failed || earlier.passed > (now.get(id)?.passed ?? 0) || isQuarantined(test))
      return false;
    if (test.name === '' ? isInEditedTests(test) : isEdited(test)) return false;
    // A failure of no single test can have any cause, and rows of one id can change places.
    if (!mayBeEdited(test) && !isRewritten(test) && test.name !== '' && earlier.passed === 0) return true;
    const hasSameRows = sizeOf(earlier) > 1 && sizeOf(earlier) === sizeOf(now.get(id));
    const gistOf = (outcome: TestOutcome) => `${hasSameRows && outcome.position} ${steadyPartOf(outcome)}`;
    const gistsIn = (tests: TestOutcome[]) => tests.filter((other) => testIdOf(other) === id).map(gistOf);
    const gists = gistsIn(failedBefore);
    return gistsIn(failedNow).every((gist) => gists.includes(gist));
  });
  return new Set(known.map(([id]) => id));
}

/**
 * Those of the target's failures that pass in a later attempt there. Otherwise one unlucky run would let a change
 * break that test. Most fail alone too, so the whole suite is repeated only for one that does not.
 */
export function* flakyOnTarget(job: TestJob, baseline: ObservedRun, ids: Set<string>): Steps<Set<string>> {
  const flaky = new Set<string>();
  for (let retry = 1; retry <= job.settings.retries; retry++) {
    const failures = failedTestsOf(baseline.tests).filter(([id]) => ids.has(id) && !flaky.has(id));
    if (failures.length === 0) break;
    const selection = failures.map(([, { test }]) => test);
    const whole = testRun(job, 'baseline', [], { retry });
    if (baseline.canNarrow && selection.every(({ suite, name }) => suite !== '' || name !== '')) {
      const alone = seenIn(yield { ...whole, selection });
      // A run that leaves a file's tests out need not meet that file's failure, so only a new failure counts.
      const failsAlone = ([id, { test }]: [string, Tally]) =>
        test.name === '' ? alone.tallies.get(id)?.failed : !hasPassedIn(alone, id, test);
      if (failures.every(failsAlone)) continue;
    }
    const again = seenIn(yield whole);
    for (const [id, { test }] of failures) if (hasPassedIn(again, id, test)) flaky.add(id);
  }
  return flaky;
}
