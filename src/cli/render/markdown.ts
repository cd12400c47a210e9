import { FINDING_CODES } from '../../core/codes.js';
import type { Note, Remarks, Report } from '../../core/findings.js';
import type { ChangeSummary, Remark } from '../../core/generated/types.js';
import { codeFence, printable, printableLines, shorten, shortId } from '../../core/text.js';
import { circumstanceOf, grouped, headingOf, placeOf } from './remarks.js';
import { detailsOf, type Item, isWaiting, onlyWaits, sectionsOf, TOLD_BY_REPORT } from './report.js';

// A comment holds 65,536 characters, and a step summary 1 MiB.
const MAX_LENGTH = 60_000;
const MAX_GROUPS = 20;
const MAX_PLACES = 10;

/** What `inspect`, `verify`, `show` and `audit` have in common. */
export type Reviewed = Report<{ gated?: boolean; changes?: ChangeSummary[]; inspected?: ChangeSummary }>;

export const reportedIn = ({ changes = [], inspected }: Reviewed) => [...changes, ...(inspected ? [inspected] : [])];

/** In a code span nothing is markup, and no link or mention is made. */
function span(text: string): string {
  const line = shorten(printable(text), 400);
  const ticks = '`'.repeat((line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0) + 1);
  return `${ticks} ${line} ${ticks}`;
}

export function headlineOf(result: Reviewed): string {
  const { ok, gated } = result;
  const changes = reportedIn(result);
  const refused = changes.filter(({ status }) => status === 'refused');
  if (refused.length > 0 && refused.every((change) => onlyWaits(result, change)))
    return '⏸️ plangate: waiting for a person';
  if (!ok || refused.length > 0) return '❌ plangate: not accepted';
  if (gated === false) return 'plangate: nothing to judge';
  return changes.some(isWaiting) ? '👀 plangate: accepted, once a person has looked' : '✅ plangate: accepted';
}

export function markdownOf(result: Reviewed): string {
  const { findings, notes } = result;
  const changes = reportedIn(result);
  const isUntold = ({ code }: Note) => changes.length === 0 || !TOLD_BY_REPORT.includes(code);
  const blocksOf = <T extends Note>(remarks: readonly T[], heading: (first: T) => string) =>
    grouped(remarks.filter(isUntold))
      .slice(0, MAX_GROUPS)
      .map((group) => remarkBlock(heading(group[0]), group));
  const isFault = ({ code }: Note) => code in FINDING_CODES;
  const asides = blocksOf(
    notes.filter((found) => !isFault(found)),
    () => 'Note',
  );
  const blocks = [
    `### ${headlineOf(result)}`,
    ...blocksOf(findings, headingOf),
    ...blocksOf(notes.filter(isFault), () => 'Worth a look'),
    ...changes.map((change) => changeBlock(change, result, changes.length === 1 ? asides : [])),
    ...(changes.length === 1 ? [] : asides),
  ];
  let length = 0;
  const kept = blocks.filter((block) => {
    length += block.length + 2;
    return length <= MAX_LENGTH;
  });
  return `${[...kept, ...(kept.length < blocks.length ? ['The rest is left out for length. `--json` has it all.'] : [])].join('\n\n')}\n`;
}

const itemLine = ({ value, remark }: Item) => `${span(value)}${remark ? ` ${remark}` : ''}`;

/** The command in a hint is code, and so is the rest, which can hold a name from the branch. */
const hintLine = (line: string) =>
  line.replace(/^(Hint: |By: )?(.*)$/s, (_, label = '', text) => label + span(text.replaceAll('`', '')));

function changeBlock(change: ChangeSummary, remarks: Remarks, asides: string[]): string {
  const sections = sectionsOf(change, remarks).flatMap(({ heading, items, more, after }) => [
    items.length > 0 ? `**${heading}**` : heading,
    [
      ...items.map((item) =>
        [`- ${itemLine(item)}`, ...(item.diff?.map((line) => `  - ${span(line)}`) ?? [])].join('\n'),
      ),
      ...(more > 0 ? [`- and ${more} more`] : []),
    ].join('\n'),
    ...after.map(hintLine),
  ]);
  const details = detailsOf(change).map((row) => `- **${row.label}:** ${itemLine(row)}`);
  return [
    `**${change.goal ? 'Goal' : 'Branch'}:** ${span(change.goal ?? change.id)}`,
    ...sections,
    `<details><summary>${change.signer ? 'Files, runs and signature' : 'Files and runs'}</summary>`,
    [`- **Change:** ${span(change.id)} at ${shortId(change.commit)}, ${change.status}`, ...details].join('\n'),
    ...asides.slice(0, 5),
    '</details>',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function remarkBlock(heading: string, group: [Remark, ...Remark[]]): string {
  const [{ code, message, hint, excerpt }] = group;
  const places = group.filter((remark) => placeOf(remark) ?? remark.commit);
  const lines = places.slice(0, MAX_PLACES).map((remark) => {
    const place = placeOf(remark);
    return `- ${place ? span(place) : ''} ${circumstanceOf(remark)}`.trimEnd();
  });
  return [
    `**${heading}** (${code}): ${span(message)}`,
    [...lines, ...(places.length > MAX_PLACES ? [`- and ${places.length - MAX_PLACES} more`] : [])].join('\n'),
    excerpt && codeFence(printableLines(excerpt.slice(-2000)), 'text'),
    hintLine(`Hint: ${hint}`),
  ]
    .filter(Boolean)
    .join('\n\n');
}
