import { refusal } from './findings.js';

export const MIB = 1024 * 1024;

export const LIMITS = {
  policyBytes: MIB,
  planBytes: 4 * MIB,
  /** All versions of a plan on one branch together. */
  planHistoryBytes: 16 * MIB,
  /** The files that one plan's `replace` entries edit, together. */
  replacedBytes: 32 * MIB,
  receiptBytes: MIB,
  approvalBytes: MIB,
  proposalBytes: MIB,
  modelReplyBytes: 8 * MIB,
  /** All the reports of one run together. */
  resultsBytes: 256 * MIB,
  resultsTests: 500_000,
  planFiles: 1000,
  branchCommits: 10_000,
  /** Changed paths, summed over the commits of one branch. */
  changedPaths: 100_000,
  nesting: 64,
  documentValues: 200_000,
} as const;

export function overLimit(limitBytes: number): string {
  return `is larger than ${limitBytes / MIB} MiB`;
}

export function tooLarge(name: string, limitBytes: number) {
  return refusal('too-large', `${name} ${overLimit(limitBytes)}`);
}
