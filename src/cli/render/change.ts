import type { ChangeResult } from '../../changes/verify/result.js';
import type { Remarks } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { shellWord, shorten, shortId } from '../../core/text.js';
import type { RunResult } from '../../flows/author/run.js';
import { runningWork } from '../../system/environment.js';
import type { Wording } from '../respond.js';
import { detailsOf, sectionsOf, TOLD_BY_REPORT } from './report.js';

/** The report of one change, below its verdict. */
export function changeLines(change: ChangeSummary | undefined, remarks: Remarks): string[] {
  if (!change) return [];
  const sections = sectionsOf(change, remarks).flatMap(({ heading, code, items, more, after }) => [
    `${heading}${code ? ` [${code}]` : ''}`,
    ...tableLines(items.map(({ value, remark = '' }) => ['', shorten(value, 160), remark])).flatMap((row, at) => [
      row,
      ...(items[at]?.diff?.map((line) => `    ${line}`) ?? []),
    ]),
    ...(more > 0 ? [`  and ${more} more`] : []),
    ...after,
  ]);
  const details = detailsOf(change).map(
    ({ label, value, remark }) => `  ${label.padEnd(9)} ${value}${remark ? ` (${remark})` : ''}`,
  );
  return [...(change.goal ? [`Goal: ${change.goal}`] : []), ...sections, 'Details', ...details];
}

export function tableLines(rows: string[][]): string[] {
  const widths = rows.reduce<number[]>(
    (most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 0)),
    [],
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function nextStep(result: RunResult | ChangeResult): string {
  const branch = shellWord(result.branch ?? 'HEAD');
  const push = ('push' in result && result.push) || 'push the branch';
  if (!result.notes.some(({ code }) => code === 'approval-needed')) return `${push}, or gate merge ${branch}`;
  return result.changes[0]?.review === 'signed'
    ? `an approver runs gate approve ${branch}. If they work elsewhere, ${push}`
    : `${push}, and ask for a review on the forge`;
}

export function signedLines(result: RunResult | ChangeResult): string[] {
  const {
    branch = 'HEAD',
    commit,
    changes: [change],
  } = result;
  const worktree = 'worktree' in result && result.worktree;
  return [
    `Signed: ${branch} at ${shortId(commit)}, against ${result.target}`,
    ...changeLines(change, result),
    ...(worktree ? [`  Worktree  ${worktree}`] : []),
    `Next: ${nextStep(result)}`,
  ];
}

export const SIGNED: Wording<RunResult | ChangeResult> = {
  accepted: signedLines,
  tells: ({ ok }) => (ok ? [...TOLD_BY_REPORT, 'plan-amended'] : []),
};

export const TRIED: Wording<ChangeResult> = {
  ...SIGNED,
  accepted: (result) => [
    `Would sign: ${result.branch ?? 'HEAD'}`,
    ...changeLines(result.changes[0], result),
    runningWork() ? 'Next: exit, and gate signs' : 'Next: the same command without --dry-run',
  ],
};
