import type { ChangeSummary, Run } from '../../core/generated/types.js';
import { listed, shellWord, shortId } from '../../core/text.js';
import type { AttestResult } from '../../flows/author/attest.js';
import type { RunResult } from '../../flows/author/run.js';

const took = ({ durationMs }: Run) => `${(durationMs / 1000).toFixed(1)} s`;

export interface Row {
  label: string;
  /** Text from the branch. */
  value: string;
  /** The gate's own words. */
  remark?: string;
}

/** What a reviewer wants at a glance. */
export function rowsOf({
  goal,
  files,
  contract,
  testCommand,
  runs,
  signer,
  signedAt,
  sandbox,
  retested,
}: ChangeSummary): Row[] {
  const rows: Row[] = [];
  const add = (label: string, value: string | undefined, remark?: string) =>
    value && rows.push({ label, value, remark });
  const outcomeOf = (run: Run) =>
    run.timedOut ? 'timed out' : run.exitCode === 0 ? `passed in ${took(run)}` : 'failed';
  const first = runs?.find(({ role }) => role === 'fail-first');
  const test = runs?.find(({ role }) => role === 'test');
  const firstWords = !first
    ? 'not run without the change'
    : first.exitCode === 0
      ? 'passed without the change'
      : `${outcomeOf(first)} first`;
  add('Goal', goal);
  add('Files', files && listed(files, 50));
  add('Contract', contract);
  add('Test', testCommand, test && `${firstWords}, then ${outcomeOf(test)}`);
  for (const check of runs?.filter(({ role }) => role === 'check') ?? []) add('Check', check.command, outcomeOf(check));
  add('Signed', signer && `${signer} at ${signedAt?.replace(/\.\d+Z$/, 'Z')}`);
  add('Sandbox', sandbox);
  if (retested) add('Rerun', testCommand, 'passed here, on the merge with the target');
  return rows;
}

export function changeLines(change: ChangeSummary | undefined): string[] {
  return (change ? rowsOf(change) : []).map(
    ({ label, value, remark }) => `  ${label.padEnd(9)} ${value}${remark ? ` (${remark})` : ''}`,
  );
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

export function signedLines(result: RunResult | AttestResult): string[] {
  const { branch = 'HEAD', commit, changes } = result;
  const worktree = 'worktree' in result && result.worktree;
  return [
    `Signed: ${branch} at ${shortId(commit)}`,
    ...changeLines(changes[0]),
    ...(worktree ? [`  Worktree  ${worktree}`] : []),
    `Next: git push origin ${shellWord(branch)}, or gate merge ${shellWord(branch)}`,
  ];
}
