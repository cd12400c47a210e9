import { patternFinder, type TestResults, testIdOf } from './results.js';

const MAX_PATTERNS = 2000;

/**
 * Two runs of the same tree show which ids hold a time or a random value. Gives a function that puts `*` for that
 * part, so that such tests are compared as a group. An id that both runs have is never touched.
 */
export function stableIdsFrom(first: TestResults, second: TestResults): (id: string) => string {
  const [before, after] = [new Set(first.tests.map(testIdOf)), new Set(second.tests.map(testIdOf))];
  const gone = [...before].filter((id) => !after.has(id)).sort();
  const come = [...after].filter((id) => !before.has(id)).sort();
  if (gone.length !== come.length) return (id) => id;
  const patterns = [...new Set(gone.map((id, index) => patternOf(id, come[index] ?? '')))].slice(0, MAX_PATTERNS);
  const find = patternFinder(patterns.sort((a, b) => b.length - a.length));
  return (id) => (before.has(id) && after.has(id) ? id : (find(id) ?? id));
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
