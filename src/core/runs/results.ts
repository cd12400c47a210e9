/** `unloadable` is for a whole suite that failed to load or to build. An expected failure counts as a skip. */
export const STATUSES = ['passed', 'failed', 'unloadable', 'skipped', 'expected-failure'] as const;

export interface TestOutcome {
  /** Its file, package or class. Empty where the runner names none. */
  suite: string;
  /** Empty for what happens outside any test: to the suite, or without one, to the command. A script is such a test. */
  name: string;
  /** The row of a parametrised test, as it follows the name, such as `[km]`. A row's number is left out. */
  row?: string;
  /** That number. It tells rows apart only for as long as none is added. */
  position?: string;
  /** From the repository's root, or as much of that path's end as is known. */
  file: string | null;
  /** Where it is written, if that is another file: a helper, or the source behind a source map. */
  declaredIn?: string;
  /** It lies in a source file, as a doctest does, and so comes and goes with the code. */
  isInline?: boolean;
  status: (typeof STATUSES)[number];
  /** It passed, and failed in another attempt: gate's, or the runner's own. */
  isFlaky?: boolean;
  /** The assertion's own words. */
  message: string | null;
}

/** The id of a failure that belongs to no test and to no file. */
export const WHOLE_COMMAND = '(the test command)';

type Named = Pick<TestOutcome, 'suite' | 'name' | 'row'>;

/** The id that all the rows of a test share. */
export const groupIdOf = ({ suite, name }: Named) =>
  suite && name ? `${suite}::${name}` : suite || name || WHOLE_COMMAND;

export const testIdOf = (test: Named) => groupIdOf(test) + (test.row ?? '');

export const isFailure = ({ status }: Pick<TestOutcome, 'status'>) => status === 'failed' || status === 'unloadable';

/** The tests that share an id. */
export interface Tally {
  id: string;
  passed: number;
  failed: number;
  skipped: number;
  /** Among the skipped. */
  expectedFailures: number;
  /** The numbered rows that were skipped, and that failed. */
  skippedPositions?: string[];
  failedPositions?: string[];
  /** One of them: a failed one, if there is one. */
  test: TestOutcome;
}

export const sizeOf = (tally?: Tally) => (tally ? tally.passed + tally.failed + tally.skipped : 0);

export type Tallies = Map<string, Tally>;

/** The ids of an `earlier` run are used again, since copies for a large suite would fill the memory. */
export function talliesOf(
  tests: TestOutcome[],
  idOf: (test: TestOutcome) => string = testIdOf,
  earlier?: Tallies,
): Tallies {
  const tallies: Tallies = new Map();
  for (const test of tests) {
    const id = idOf(test);
    const known = tallies.get(id);
    const tally = known ?? {
      id: earlier?.get(id)?.id ?? id,
      passed: 0,
      failed: 0,
      skipped: 0,
      expectedFailures: 0,
      test,
    };
    const counted = isFailure(test) ? 'failed' : test.status === 'passed' ? 'passed' : 'skipped';
    if (counted === 'failed' && tally.failed === 0) tally.test = test;
    if (test.status === 'expected-failure') tally.expectedFailures++;
    if (counted !== 'passed' && test.position !== undefined) {
      tally[`${counted}Positions`] ??= [];
      tally[`${counted}Positions`]?.push(test.position);
    }
    tally[counted]++;
    if (!known) tallies.set(tally.id, tally);
  }
  return tallies;
}

export const failedTestsOf = (tests: TestOutcome[]) => [...talliesOf(tests.filter(isFailure))];

export function countsOf(tests: TestOutcome[]): { passed: number; failed: number; skipped: number } {
  const [passed, failed] = [tests.filter(({ status }) => status === 'passed').length, tests.filter(isFailure).length];
  return { passed, failed, skipped: tests.length - passed - failed };
}

/** Gives the pattern that lets a test fail, if any. One that names a parametrised test covers its rows. */
export function quarantineFinder(patterns: string[]): (test: Named) => string | undefined {
  const find = patternFinder(patterns);
  return (test) => (patterns.length === 0 ? undefined : (find(testIdOf(test)) ?? find(groupIdOf(test))));
}

/** Gives the first of the patterns that matches a test's id. `*` matches any characters, and nothing else is special. */
export function patternFinder(patterns: string[]): (id: string) => string | undefined {
  const split = patterns.map((pattern) => ({ pattern, parts: pattern.split('*') }));
  return (id) => split.find(({ parts }) => hasPartsInOrder(id, parts))?.pattern;
}

function hasPartsInOrder(id: string, [first = '', ...rest]: string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return id === first;
  let at = first.length;
  for (const part of rest) {
    const found = id.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return id.startsWith(first) && id.endsWith(last) && at <= id.length - last.length;
}
