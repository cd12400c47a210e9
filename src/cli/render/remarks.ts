import { EXIT, FINDING_CODES } from '../../core/codes.js';
import type { Finding, Note, Remarks } from '../../core/findings.js';
import type { Remark } from '../../core/generated/types.js';
import { groupBy } from '../../core/group-by.js';
import { shortId } from '../../core/text.js';

const MAX_PLACES = 20;
const MAX_EXCERPTS = 5;
const MAX_HINTS = 3;

/** Git hides a hook's exit code, so the words must carry it. */
export function headingOf({ code }: Finding): string {
  const { exit } = FINDING_CODES[code];
  return exit === EXIT.hostile ? 'Refused as hostile' : exit === EXIT.undecided ? 'Could not decide' : 'Refused';
}

/** Remarks that differ only in their place are told once. */
export function grouped<T extends Remark>(remarks: readonly T[]): [T, ...T[]][] {
  return [...groupBy(remarks, ({ code, message }) => `${code} ${message}`).values()];
}

/** A test's id, or a path with its line. */
export const placeOf = ({ test, path, line }: Remark) => test ?? (line === undefined ? path : `${path}:${line}`);

/** "added in 4be1c07" */
export function circumstanceOf({ state, commit }: Remark): string {
  return [state, commit && `in ${shortId(commit)}`].filter(Boolean).join(' ');
}

export function remarkLines({ findings, notes }: Remarks, told: readonly Note['code'][] = []): string[] {
  const isUntold = ({ code }: Note) => !told.includes(code);
  const worstFirst = findings
    .filter(isUntold)
    .toSorted((a, b) => FINDING_CODES[b.code].exit - FINDING_CODES[a.code].exit);
  const noteLines = (some: Note[]) => grouped(some.filter(isUntold)).flatMap((group) => groupLines('Note', group));
  return [
    ...noteLines(notes.filter(({ code }) => code !== 'work-kept')),
    ...grouped(worstFirst).flatMap((group) => groupLines(headingOf(group[0]), group)),
    // How to go on comes last.
    ...noteLines(notes.filter(({ code }) => code === 'work-kept')),
  ];
}

/** The fact, the places, the next step. */
function groupLines(heading: string, group: [Remark, ...Remark[]]): string[] {
  const [{ message, code, detail }] = group;
  const shown = group.slice(0, MAX_PLACES);
  const width = Math.min(60, Math.max(...shown.map((remark) => placeOf(remark)?.length ?? 0)));
  const places = shown.flatMap((remark, index) => {
    const place = [placeOf(remark)?.padEnd(width), circumstanceOf(remark)].filter(Boolean).join('   ').trimEnd();
    const excerpt = index < MAX_EXCERPTS && remark.excerpt !== shown[index - 1]?.excerpt ? remark.excerpt : undefined;
    return [...(place ? [`  ${place}`] : []), ...(excerpt?.split(/\r?\n/).map((line) => `  | ${line}`) ?? [])];
  });
  return [
    `${heading}: ${message} [${code}]`,
    ...places,
    ...(group.length > shown.length ? [`  and ${group.length - shown.length} more`] : []),
    ...(detail ? [detail] : []),
    ...[...new Set(group.map(({ hint }) => `Hint: ${hint}`))].slice(0, MAX_HINTS),
  ];
}
