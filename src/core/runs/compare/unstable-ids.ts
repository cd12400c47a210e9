import { groupIdOf, patternFinder, type TestOutcome, testIdOf } from '../results.js';
import { type IdOf, type Seen, talliesUnlike } from './seen.js';

const MAX_PATTERNS = 2000;

/** The same test files gave other ids than in the baseline. A second baseline shows whether the change is the cause. */
export function idsMayBeUnstable(baseline: Seen, oldTests: Seen): boolean {
  return (
    talliesUnlike(baseline, oldTests, ({ passed }, id) => passed > 0 && !oldTests.tallies.has(id)).length > 0 &&
    talliesUnlike(oldTests, baseline, ({ test }, id) => test.name !== '' && !baseline.tallies.has(id)).length > 0
  );
}

/**
 * Two runs of the same tree show which ids hold a time or a random value. Such tests are compared as a group: the rows
 * of a test under its name, and others under an id with `*` for that part. A name that both runs have is never touched.
 */
export function stableIdsFrom(first: TestOutcome[], second: TestOutcome[]): IdOf {
  const unstableRows = new Set([...onlyIn(first, second, testIdOf), ...onlyIn(second, first, testIdOf)].map(groupIdOf));
  const plainId: IdOf = (test) => (unstableRows.has(groupIdOf(test)) ? groupIdOf(test) : testIdOf(test));
  const [gone = [], come = []] = [onlyIn(first, second, plainId), onlyIn(second, first, plainId)].map((tests) =>
    [...new Set(tests.map(plainId))].sort(),
  );
  if (gone.length !== come.length) return plainId;
  const patterns = [...new Set(gone.map((id, index) => patternOf(id, come[index] ?? '')))].slice(0, MAX_PATTERNS);
  const find = patternFinder(patterns.sort((a, b) => b.length - a.length));
  const stable = new Set(first.map(plainId));
  for (const id of gone) stable.delete(id);
  return (test) => (stable.has(plainId(test)) ? undefined : find(plainId(test))) ?? plainId(test);
}

function onlyIn(tests: TestOutcome[], others: TestOutcome[], idOf: IdOf): TestOutcome[] {
  const known = new Set(others.map(idOf));
  return tests.filter((test) => !known.has(idOf(test)));
}

/** The words that two ids begin and end with. A word with a digit beside the difference may have matched by chance. */
function patternOf(left: string, right: string): string {
  const [a, b] = [left.split(/(\s+|::)/), right.split(/(\s+|::)/)];
  let start = 0;
  while (start < Math.min(a.length, b.length) - 1 && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < Math.min(a.length, b.length) - 1 && a.at(-1 - end) === b.at(-1 - end)) end++;
  const head = a.slice(0, start).join('');
  const nameStart = head.indexOf('::') + 1;
  const prefix = head.slice(0, nameStart) + head.slice(nameStart).replace(/[^\s:]*\d.*$/s, '');
  return `${prefix}*${a
    .slice(a.length - end)
    .join('')
    .replace(/^.*\d\S*/s, '')}`;
}
