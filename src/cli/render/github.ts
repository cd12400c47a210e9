import type { Report } from '../../core/findings.js';
import type { Remark } from '../../core/generated/types.js';
import { printable } from '../../core/text.js';
import { circumstanceOf, headingOf, placeOf } from './remarks.js';

/** GitHub shows ten of each level. */
const MAX_ANNOTATIONS = 10;

const escapeData = (text: string) => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string) => text.replace(/[%\r\n:,]/g, encodeURIComponent);

function annotation(level: string, heading: string, remark: Remark): string {
  const { code, message, path, line, endLine = line, hint, excerpt } = remark;
  const range = line === undefined ? '' : `line=${line},endLine=${endLine},`;
  const file = path === undefined ? '' : `file=${printable(escapeProperty(path))},${range}`;
  const lines = [
    message,
    [placeOf(remark), circumstanceOf(remark)].filter(Boolean).join(' '),
    ...(line === undefined ? [] : (excerpt?.split('\n') ?? [])),
    `Hint: ${hint}`,
  ].filter(Boolean);
  return `::${level} ${file}title=${escapeProperty(`${heading} [${code}]`)}::${escapeData(lines.map(printable).join('\n'))}`;
}

export function annotationsOf({ findings, notes }: Report): string[] {
  return [
    ...findings.slice(0, MAX_ANNOTATIONS).map((found) => annotation('error', headingOf(found), found)),
    // Those on a line get a level to themselves, so that other notes can't crowd them out.
    ...notes
      .filter(({ line }) => line !== undefined)
      .slice(0, MAX_ANNOTATIONS)
      .map((found) => annotation('warning', 'Worth a look', found)),
    ...notes
      .filter(({ line }) => line === undefined)
      .slice(0, MAX_ANNOTATIONS)
      .map((found) => annotation('notice', 'Worth a look', found)),
  ];
}
