import type { Report } from '../../core/findings.js';
import type { ChangeSummary, Remark } from '../../core/generated/types.js';
import { codeFence, printable, printableLines, shorten, shortId } from '../../core/text.js';
import { rowsOf } from './change.js';
import { circumstanceOf, grouped, headingOf } from './remarks.js';

// A step summary holds 1 MiB. These bounds keep a report well below that.
const MAX_CHANGES = 20;
const MAX_GROUPS = 20;
const MAX_PLACES = 10;

/** In a code span nothing is markup, and no link or mention is made. */
function span(text: string): string {
  const line = shorten(printable(text), 600);
  const ticks = '`'.repeat((line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0) + 1);
  return `${ticks} ${line} ${ticks}`;
}

/** What `verify`, `show` and `audit` have in common. */
export type Reviewed = Report<{ gated?: boolean; changes?: ChangeSummary[] }>;

export function markdownOf({ ok, gated, findings, notes, changes = [] }: Reviewed): string {
  const verdict =
    !ok || changes.some(({ status }) => status === 'refused')
      ? 'not accepted'
      : gated === false
        ? 'nothing to judge'
        : 'accepted';
  const blocks = [
    `## plangate: ${verdict}`,
    ...grouped(findings)
      .slice(0, MAX_GROUPS)
      .map((group) => remarkBlock(headingOf(group[0]), group)),
    ...changes.slice(0, MAX_CHANGES).map(changeBlock),
    ...(changes.length > MAX_CHANGES ? [`And ${changes.length - MAX_CHANGES} more changes.`] : []),
    ...grouped(notes)
      .slice(0, MAX_GROUPS)
      .map((group) => remarkBlock('Worth a look', group)),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function changeBlock(change: ChangeSummary): string {
  const rows = rowsOf(change)
    .slice(0, 20)
    .map(({ label, value, remark }) => `- **${label}:** ${span(value)}${remark ? ` ${remark}` : ''}`);
  return [`### ${span(change.id)} at ${shortId(change.commit)}: ${change.status}`, '', ...rows].join('\n');
}

function remarkBlock(heading: string, group: [Remark, ...Remark[]]): string {
  const [{ code, message, hint, excerpt }] = group;
  const places = group.filter(({ path, commit }) => path ?? commit).slice(0, MAX_PLACES);
  return [
    `**${heading}** (${code}): ${span(message)}`,
    places.map((place) => `- ${place.path ? span(place.path) : ''} ${circumstanceOf(place)}`.trimEnd()).join('\n'),
    excerpt && codeFence(printableLines(excerpt.slice(-2000)), 'text'),
    `Hint: ${span(hint)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
