import type { FindingCode } from '../codes.js';
import type { Finding, Note, Remarks } from '../findings.js';
import type { ChangeSummary, StrengthClaim, TestsClaim } from '../generated/types.js';
import type { Review } from './rules/approval.js';
import type { Change } from './rules/plan.js';
import type { SignedReceipt } from './rules/receipt.js';

export type Status = 'verified' | 'stale' | 'refused' | 'open';

/** The judge's answer. It is final: nobody filters it, adds to it or softens it. */
export interface Verdict extends Remarks {
  /** What the rules say of the change, whether or not this occasion refuses it for that. */
  readonly status: Status;
  /** The codes behind the status. */
  readonly reasons: readonly FindingCode[];
  /** Null when the branch has no plan that can be read. */
  readonly change: Change | null;
  /** Null unless the receipt's signature holds. */
  readonly signed: SignedReceipt | null;
  /** The runs that a report shows: those of a receipt whose signature holds, or of a dry run that has passed. */
  readonly evidence: Pick<
    ChangeSummary,
    'runs' | 'sandbox' | 'agentSandbox' | 'probe' | 'unprobed' | 'signer' | 'signedAt'
  > | null;
  /** The tests have just passed here, on the tree that would land. */
  readonly retested: boolean;
  /** What is known of each test: from a rerun if there was one, else from the receipt. */
  readonly tests: TestsClaim | null;
  readonly strength: StrengthClaim | undefined;
  readonly review: Review | null;
}

/** What an occasion makes of the rules' findings. */
export interface Ruling {
  refuse: readonly Finding[];
  /** Faults that this occasion only reports. They count for the status. */
  tolerate?: readonly Finding[];
  notes?: readonly Note[];
  /** The change is still to be signed, and nothing else is wrong with it. */
  isOpen?: boolean;
}

const NOTHING_KNOWN = {
  change: null,
  signed: null,
  evidence: null,
  tests: null,
  strength: undefined,
  review: null,
  retested: false,
};

export function verdictOf(
  { refuse, tolerate = [], notes = [], isOpen }: Ruling,
  known: Pick<Verdict, keyof typeof NOTHING_KNOWN> = NOTHING_KNOWN,
): Verdict {
  const reasons = isOpen ? [] : [...new Set([...refuse, ...tolerate].map(({ code }) => code))];
  const isStale = reasons.every((code) => code === 'receipt-stale');
  const status = isOpen ? 'open' : reasons.length === 0 ? 'verified' : isStale ? 'stale' : 'refused';
  const [findings, allNotes] = [Object.freeze([...refuse]), Object.freeze([...tolerate, ...notes])];
  return Object.freeze({ findings, notes: allNotes, status, reasons, ...known });
}

/** For several things that were judged at once, such as the refs of one push. Any finding refuses them all. */
export function allOf(verdicts: readonly Remarks[]): Remarks {
  return { findings: verdicts.flatMap(({ findings }) => findings), notes: verdicts.flatMap(({ notes }) => notes) };
}
