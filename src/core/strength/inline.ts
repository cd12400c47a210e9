import { groupBy } from '../group-by.js';
import { type InlinePlace, type Source, withReplacements } from './source.js';

/** A name can be defined twice, as for two systems. The likest definitions are paired first. */
function partnersOf(ours: InlinePlace[], theirs: InlinePlace[]): Map<InlinePlace, InlinePlace> {
  const twins = [ours, theirs].flatMap((places) => [...groupBy(places, ({ key }) => key).values()]);
  const ordinals = new Map(twins.flatMap((places) => places.map((place, index) => [place, index] as const)));
  const likenesses: ((place: InlinePlace) => string)[] = [
    (place) => place.tests && `${place.key}\n${place.tests}\n${ordinals.get(place)}`,
    ({ key, tests }) => tests && `${key}\n${tests}`,
    ({ key, tests }) => tests && key,
    ({ key }) => key,
  ];
  const partners = new Map<InlinePlace, InlinePlace>();
  for (const likenessOf of likenesses) {
    const taken = new Set(partners.values());
    const free = groupBy(
      theirs.filter((place) => !taken.has(place) && likenessOf(place)),
      likenessOf,
    );
    for (const place of ours) {
      const partner = partners.get(place) ?? free.get(likenessOf(place))?.shift();
      if (partner) partners.set(place, partner);
    }
  }
  return partners;
}

const withoutExamples = (doc: string) => doc.replaceAll('>>>', '').replace(/```\S*\n([\s\S]*?)```/g, '```text\n$1```');

/** One version of a file, with the inline tests of the other. */
export function withTestsOf(code: Source, other: Source | undefined): string {
  const partners = partnersOf(code.inline, other?.inline ?? []);
  const textOf = (place: InlinePlace | undefined) => (place ? (other?.text.slice(place.start, place.end) ?? '') : '');
  const swapped = code.inline.flatMap((own) => {
    const [{ start, end, tests, isFree, gap = '' }, place] = [own, partners.get(own)];
    if (tests === (place?.tests ?? '')) return [];
    // A docstring may be all that its function holds, so its prose stays.
    const text = isFree || textOf(place) ? textOf(place) + gap : withoutExamples(code.text.slice(start, end));
    return { start, end, text };
  });
  const taken = new Set(partners.values());
  const appended = (other?.inline ?? [])
    .filter((place) => place.isFree && place.tests !== '' && !taken.has(place))
    .map((place) => `\n${textOf(place)}\n`);
  return withReplacements(code.text, swapped) + appended.join('');
}
