export interface TestOutcome {
  /** Its file, package or class. Empty where the runner names none. */
  suite: string;
  /** Empty for the suite as a whole: a file that fails to load, a hook that fails, or a script that is one test. */
  name: string;
  /** From the repository's root, or as much of that path's end as is known. */
  file: string | null;
  status: 'passed' | 'failed' | 'skipped';
  /** The assertion's own words. */
  message: string | null;
}

/** What a runner reported of one run. */
export interface TestResults {
  tests: TestOutcome[];
  /** Each reason to think that tests are missing from it. None if it is complete. */
  gaps: string[];
  /** Whether this runner can be asked for some tests only. */
  canNarrow: boolean;
}

export const testIdOf = ({ suite, name }: Pick<TestOutcome, 'suite' | 'name'>) =>
  [suite, name].filter(Boolean).join('::');

/** The tests that share an id. */
export interface Tally {
  passed: number;
  failed: number;
  skipped: number;
  /** One of them: a failed one, if there is one. */
  test: TestOutcome;
}

export type Tallies = Map<string, Tally>;

export function talliesOf(tests: TestOutcome[], rename = (id: string) => id): Tallies {
  const tallies: Tallies = new Map();
  for (const test of tests) {
    const id = rename(testIdOf(test));
    const tally = tallies.get(id) ?? { passed: 0, failed: 0, skipped: 0, test };
    if (test.status === 'failed' && tally.failed === 0) tally.test = test;
    tally[test.status]++;
    tallies.set(id, tally);
  }
  return tallies;
}

export const countOf = ({ tests }: TestResults, wanted: TestOutcome['status']) =>
  tests.filter(({ status }) => status === wanted).length;

export const isWholeSuiteFailure = ({ name, status }: TestOutcome) => name === '' && status === 'failed';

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
