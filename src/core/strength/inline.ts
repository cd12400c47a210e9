import { type InlinePlace, type Source, withReplacements } from './source.js';

/** A name can be defined twice, as for two systems. Those with tests are paired first. */
function byKey(places: InlinePlace[] = []): Map<string, InlinePlace> {
  const [keyed, counts] = [new Map<string, InlinePlace>(), new Map<string, number>()];
  for (const place of places.toSorted((a, b) => Number(a.tests === '') - Number(b.tests === ''))) {
    const count = (counts.get(place.key) ?? 0) + 1;
    counts.set(place.key, count);
    keyed.set(`${count} ${place.key}`, place);
  }
  return keyed;
}

const withoutExamples = (doc: string) => doc.replaceAll('>>>', '').replace(/```\S*\n([\s\S]*?)```/g, '```text\n$1```');

/** One version of a file, with the inline tests of the other. */
export function withTestsOf(code: Source, other: Source | undefined): string {
  const theirs = byKey(other?.inline);
  const textOf = (place: InlinePlace | undefined) => (place ? (other?.text.slice(place.start, place.end) ?? '') : '');
  const swapped = [...byKey(code.inline)].flatMap(([key, { start, end, tests, isFree, gap = '' }]) => {
    const place = theirs.get(key);
    theirs.delete(key);
    if (tests === (place?.tests ?? '')) return [];
    // A docstring may be all that its function holds, so its prose stays.
    const text = isFree || textOf(place) ? textOf(place) + gap : withoutExamples(code.text.slice(start, end));
    return { start, end, text };
  });
  const appended = [...theirs.values()]
    .filter(({ isFree, tests }) => isFree && tests !== '')
    .map((place) => `\n${textOf(place)}\n`);
  return withReplacements(code.text, swapped) + appended.join('');
}
