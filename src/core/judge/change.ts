import type { Finding, Note } from '../findings.js';
import type { Policy } from '../policy/policy.js';
import type { Facts } from './facts.js';
import {
  changesSomething,
  checkoutHasNoSurprises,
  filesFollowPlan,
  onlyPlannedPaths,
  planStaysAsCommitted,
} from './rules/files.js';
import { historyIsComplete, mergesAreAutomatic, oneLineOfCommits } from './rules/history.js';
import { behindTarget, laterMergesKeepSignedFiles, whatLandsWasSigned } from './rules/landing.js';
import { type Change, oneValidPlan } from './rules/plan.js';
import {
  changesAreSigned,
  namesThisChange,
  runsMeetContract,
  type SignedReceipt,
  signedReceipt,
  treeWasTested,
} from './rules/receipt.js';
import { notesForReviewer } from './rules/review.js';

export interface Judgement {
  /** None means accepted. */
  findings: Finding[];
  notes: Note[];
  change?: Change;
  signed?: SignedReceipt;
}

/** The only place that accepts a change. V1's valid policy is the caller's to bring. */
export function judge(facts: Facts, policy: Policy): Judgement {
  const unreadable = historyIsComplete(facts) ?? oneLineOfCommits(facts); // V1, V2
  if (unreadable) return { findings: [unreadable], notes: [] };

  const { change, findings: planFindings } = oneValidPlan(facts, policy); // V3
  if (!change) return { findings: planFindings, notes: [] };

  const aboutWork = [
    ...mergesAreAutomatic(facts), // V2
    ...planFindings,
    ...onlyPlannedPaths(change), // V4
    ...checkoutHasNoSurprises(change, facts),
    ...planStaysAsCommitted(change), // V5
    ...filesFollowPlan(change), // V9
    ...changesSomething(change, facts),
  ];

  const { signed, findings: signatureFindings } = signedReceipt(change); // V6
  const aboutReceipt = signed
    ? [
        ...namesThisChange(change, signed), // V7
        ...runsMeetContract(change, signed), // V8
        ...changesAreSigned(change, signed), // V10
        ...treeWasTested(change, signed), // V11
        ...whatLandsWasSigned(change, facts), // V12
        ...laterMergesKeepSignedFiles(change, facts),
      ]
    : signatureFindings;

  const notes = notesForReviewer(change);
  if (facts.stage !== 'signed') return { findings: aboutWork, notes: [...notes, ...aboutReceipt], change, signed };

  const behind = behindTarget(facts);
  const findings = [...aboutWork, ...aboutReceipt, ...behind.findings];
  return {
    findings: facts.retested ? findings.filter((finding) => !isStale(finding)) : findings,
    notes: [...notes, ...behind.notes],
    change,
    signed,
  };
}

export const isStale = ({ code }: Finding) => code === 'receipt-stale';

export function statusOf({ findings }: Judgement): 'verified' | 'stale' | 'refused' {
  if (findings.length === 0) return 'verified';
  return findings.every(isStale) ? 'stale' : 'refused';
}
