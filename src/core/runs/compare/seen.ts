import type { PathChange } from '../../generated/types.js';
import { ancestorsOf } from '../../plan/paths.js';
import { groupIdOf, type Tallies, type Tally, type TestOutcome, talliesOf, WHOLE_COMMAND } from '../results.js';
import type { ObservedRun, RunOutcome } from '../run.js';

/** What runs have shown of the tests on one tree. A test that is not among the tallies has neither passed nor failed. */
export interface Seen {
  tallies: Tallies;
  outcome: RunOutcome;
  buildErrors: string[];
}

export type IdOf = (test: TestOutcome) => string;

/** The steps are taken twice, once to make the runs and once to judge them, and a large suite is slow to tally. */
const tallied = new WeakMap<TestOutcome[], Tallies>();

export function seenIn({ tests, outcome, buildErrors }: ObservedRun, idOf?: IdOf, earlier?: Seen): Seen {
  const tallies = idOf ? talliesOf(tests, idOf) : (tallied.get(tests) ?? talliesOf(tests, undefined, earlier?.tallies));
  if (!idOf) tallied.set(tests, tallies);
  return { tallies, outcome, buildErrors };
}

/** With no copy of them all. */
export function talliesWhere({ tallies }: Seen, holds: (tally: Tally, id: string) => unknown): [string, Tally][] {
  const found: [string, Tally][] = [];
  tallies.forEach((tally, id) => {
    if (holds(tally, id)) found.push([id, tally]);
  });
  return found;
}

const compared = new WeakMap<Tallies, WeakMap<Tallies, [string, Tally][]>>();

const isAlike = (a: Tally, b: Tally | undefined) =>
  a.passed === b?.passed && a.failed === b.failed && a.skipped === b.skipped && !a.skippedPositions;

/** The tests that may have fared otherwise in the other run. They are few, so a rule need not look at all of a large suite. */
export function talliesUnlike(
  seen: Seen,
  other: Seen,
  holds: (tally: Tally, id: string) => unknown,
): [string, Tally][] {
  const known = compared.get(seen.tallies) ?? new WeakMap<Tallies, [string, Tally][]>();
  const unlike = known.get(other.tallies) ?? talliesWhere(seen, (tally, id) => !isAlike(tally, other.tallies.get(id)));
  compared.set(seen.tallies, known.set(other.tallies, unlike));
  return unlike.filter(([id, tally]) => holds(tally, id));
}

/** A later run only fills in what the first did not mention. */
export const filledIn = (first: Seen, later: Seen): Seen => ({
  ...first,
  tallies: new Map([...later.tallies, ...first.tallies]),
});

export function suitesIn({ tallies }: Seen, holds = (_tally: Tally, _id: string) => true): Set<string> {
  const suites = new Set<string>();
  tallies.forEach((tally, id) => {
    if (holds(tally, id)) suites.add(tally.test.suite);
  });
  return suites;
}

export const isComplete = ({ outcome }: Seen) => outcome.ending === 'complete';

/** A file has no entry of its own when nothing goes wrong in it, so for a file a complete run will do. */
export const hasPassedIn = (seen: Seen, id: string, { name }: TestOutcome) =>
  (name === '' ? isComplete(seen) : Boolean(seen.tallies.get(id)?.passed)) && !seen.tallies.get(id)?.failed;

export const hasFailure = (seen: Seen) => talliesWhere(seen, ({ failed }) => failed > 0).length > 0;

/** The suites that hold a test, the nearest first: its file and that file's folders, or its class and that class's module. */
export function suitesAround({ suite, file }: TestOutcome): string[] {
  if (suite.includes('/')) return [suite, ...(file === suite ? ancestorsOf(suite).reverse() : [])];
  return [suite, ...[...suite.matchAll(/[.$]/g)].map(({ index }) => suite.slice(0, index)).reverse()];
}

/** The failure of a suite around this test, or of the whole command, that no single test answers for. */
export function failureAround({ tallies }: Seen, test: TestOutcome): TestOutcome | undefined {
  const ids = [...suitesAround(test).map((suite) => groupIdOf({ suite, name: '' })), WHOLE_COMMAND];
  return ids.map((id) => tallies.get(id)).find((tally) => tally?.failed && tally.test.name === '')?.test;
}

/** A runner may know only the end of a file's path, and for a Java class not its extension. */
function endingsOf(path: string): string[] {
  const endings = [path, ...ancestorsOf(path).map((folder) => path.slice(folder.length + 1))];
  return endings.flatMap((ending) => [ending, ending.replace(/\.\w+$/, '')]);
}

const filesOf = ({ file, declaredIn }: TestOutcome) => [file, declaredIn].filter((path) => typeof path === 'string');

/** Tells whether a test lies in one of these files. A runner whose suites are files knows their whole paths. */
export function isInFiles(paths: string[]): (test: TestOutcome) => boolean {
  const [whole, endings] = [new Set(paths), new Set(paths.flatMap(endingsOf))];
  return ({ suite, file, declaredIn }) => {
    const names = file === suite ? whole : endings;
    return (file !== null && names.has(file)) || (declaredIn !== undefined && names.has(declaredIn));
  };
}

/** Those of the paths from which a runner has collected any of these tests. */
export function filesHolding(tests: TestOutcome[], paths: string[]): string[] {
  const [whole, endings] = [new Set<string>(), new Set<string>()];
  for (const test of tests) {
    for (const file of test.isInline ? [] : filesOf(test)) (test.file === test.suite ? whole : endings).add(file);
  }
  return paths.filter((path) => whole.has(path) || endingsOf(path).some((ending) => endings.has(ending)));
}

export const pathsOf = (edits: PathChange[]) => edits.map(({ path }) => path);
