import { type InlinePlace, type Source, withReplacements } from './source.js';

/** One version of a file, with the inline tests of the other. */
export function withTestsOf(code: Source, other: Source | undefined): string {
  const theirs = new Map(other?.inline.map((place) => [place.key, place]));
  const textOf = (place: InlinePlace | undefined) => (place ? (other?.text.slice(place.start, place.end) ?? '') : '');
  const swapped = code.inline.flatMap((own) => {
    const place = theirs.get(own.key);
    theirs.delete(own.key);
    // A docstring may be all that its function holds.
    const text =
      !place && !own.isFree
        ? code.text
            .slice(own.start, own.end)
            .replaceAll('>>>', '')
            .replace(/```\S*\n([\s\S]*?)```/g, '```text\n$1```')
        : textOf(place);
    return own.tests === (place?.tests ?? '') ? [] : { start: own.start, end: own.end, text };
  });
  const appended = [...theirs.values()]
    .filter(({ isFree, tests }) => isFree && tests !== '')
    .map((place) => `\n${textOf(place)}\n`);
  return withReplacements(code.text, swapped) + appended.join('');
}
