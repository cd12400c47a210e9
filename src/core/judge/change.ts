import { testsClaimOf } from '../evidence/test-lists.js';
import type { Finding, Note } from '../findings.js';
import type { BranchFacts } from './facts.js';
import type { Occasion } from './occasions.js';
import { planStaysAsCommitted } from './rules/amendments.js';
import { approvalIsWellFormed, approvedByPerson } from './rules/approval.js';
import {
  checkoutHasNoSurprises,
  plannedWorkIsCommitted,
  workHasBegun,
  writeIsPlanned,
  writeStaysInCheckout,
} from './rules/checkout.js';
import { changesSomething, filesFollowPlan, onlyPlannedPaths } from './rules/files.js';
import { historyIsComplete, mergesAreAutomatic, oneLineOfCommits } from './rules/history.js';
import { behindTarget, laterMergesKeepSignedFiles, whatLandsWasSigned } from './rules/landing.js';
import { type Change, oneValidPlan, planComesFirst } from './rules/plan.js';
import {
  changesAreSigned,
  namesThisChange,
  type SignedReceipt,
  signedBaseIsKnown,
  signedReceipt,
  treeWasTested,
} from './rules/receipt.js';
import { runsMeetContract } from './rules/receipt-runs.js';
import { notesForReviewer } from './rules/review.js';
import { auditWouldAgree, overwritesNobody } from './rules/signing.js';
import { type RerunOutcome, rerunPasses } from './runs.js';
import { type Ruling, type Verdict, verdictOf } from './verdict.js';

/** Judges a branch that should hold one change. The first half lists the rules, and `rulingFor` says which decide. */
export function judgeChange(facts: BranchFacts, occasion: Occasion): Verdict {
  const unjudgeable = writeStaysInCheckout(facts, occasion) ?? historyIsComplete(facts) ?? oneLineOfCommits(facts);
  if (unjudgeable) return verdictOf({ refuse: [unjudgeable] });
  if (occasion.name === 'plan') return verdictOf({ refuse: planComesFirst(facts) });

  const { change, findings: ofPlan } = oneValidPlan(facts);
  if (!change) return verdictOf({ refuse: ofPlan });
  const { signed, findings: ofSignature } = signedReceipt(change);

  const rerun = rerunPasses('rerun' in occasion ? occasion.rerun : []);
  const tests = rerun.tests ? testsClaimOf(rerun.tests) : (signed?.statement.predicate.tests ?? null);
  const review = approvedByPerson(change, tests);

  const work = [
    ...mergesAreAutomatic(facts),
    ...ofPlan,
    ...onlyPlannedPaths(change),
    ...approvalIsWellFormed(change, review),
    ...planStaysAsCommitted(change),
    ...filesFollowPlan(change),
  ];
  const receipt = signed
    ? [
        ...namesThisChange(change, signed),
        ...runsMeetContract(change, signed),
        ...changesAreSigned(change, signed),
        ...signedBaseIsKnown(change, signed),
      ]
    : ofSignature;
  const stale = signed ? treeWasTested(change, signed) : [];

  const mustWait = change.contract.review === 'signed' && needsApprovalNow(occasion);
  const notes = [...(mustWait ? [] : review.pending), ...notesForReviewer(change, signed, tests)];
  const faults = { change, signed, work: [...work, ...(mustWait ? review.pending : [])], receipt, stale, rerun, notes };
  return verdictOf(rulingFor(occasion, faults), { change, signed, tests, review });
}

/** Until a change is about to land, a missing approval is only a note: it must be pushed for a person to see it. */
function needsApprovalNow(occasion: Occasion): boolean {
  if (occasion.name === 'push') return !occasion.toAgentBranch;
  if (occasion.name === 'approve') return occasion.isSigned;
  return !['start', 'write', 'commit', 'stop', 'dry-run', 'test', 'sign'].includes(occasion.name);
}

interface Faults {
  change: Change;
  signed: SignedReceipt | null;
  /** Of the plan, the commits and the approval. */
  work: Finding[];
  receipt: Finding[];
  /** The signed edits are intact, but the base has moved under them. */
  stale: Finding[];
  rerun: RerunOutcome;
  notes: Note[];
}

function rulingFor(occasion: Exclude<Occasion, { name: 'plan' }>, faults: Faults): Ruling {
  const { change, signed, work, receipt, stale, rerun, notes } = faults;
  const finished = [...work, ...changesSomething(change)];
  const sound = [...finished, ...receipt];

  switch (occasion.name) {
    case 'write':
      // Other faults don't block a write: it may be their cure.
      return { refuse: writeIsPlanned(change, occasion.destination) };
    case 'start':
      return { refuse: work, notes };
    case 'commit': {
      const refuse = [...work, ...checkoutHasNoSurprises(change, occasion.workingFiles)];
      return { refuse, tolerate: [...receipt, ...stale], notes };
    }
    case 'stop': {
      const { workingFiles, gateFinishes } = occasion;
      const uncommitted = plannedWorkIsCommitted(change, workingFiles);
      const faulty = [...work, ...checkoutHasNoSurprises(change, workingFiles)];
      if (faulty.length > 0) return { refuse: faulty };
      const notBegun = workHasBegun(change, uncommitted.length > 0);
      if (notBegun.length > 0) return { refuse: notBegun };
      if (gateFinishes) return { refuse: [], tolerate: [...receipt, ...stale] };
      return { refuse: uncommitted.length > 0 ? uncommitted : [...receipt, ...stale] };
    }
    case 'dry-run':
      return { refuse: [...rerun.findings, ...finished], notes: [...rerun.notes, ...notes] };
    case 'approve': {
      const { landing, atBase } = occasion;
      const landed = signed ? whatLandsWasSigned(change, landing) : [];
      return { refuse: [...sound, ...stale, ...landed, ...auditWouldAgree(change, atBase)], notes };
    }
    case 'test':
      return { refuse: [...finished, ...overwritesNobody(change, occasion.origin)], tolerate: [...receipt, ...stale] };
    case 'sign':
      return { refuse: [...sound, ...stale, ...auditWouldAgree(change, occasion.atBase)], notes };
    case 'push':
      return { refuse: [...sound, ...stale, ...checkoutHasNoSurprises(change, occasion.workingFiles)], notes };
    case 'merge': {
      const { landing, strict } = occasion;

      const behind = behindTarget(change, landing, { strict, wasRerun: occasion.rerun.length > 0 });
      const refuse = [
        ...rerun.findings,
        ...sound,
        ...(rerun.passed ? [] : stale),
        ...(signed ? whatLandsWasSigned(change, landing) : []),
        ...behind.findings,
      ];
      return { refuse, notes: [...notes, ...behind.notes, ...rerun.notes], retested: rerun.passed };
    }
    case 'range': {
      const refuse = [
        ...rerun.findings,
        ...sound,
        ...(signed ? laterMergesKeepSignedFiles(change, occasion.laterMerges) : []),
      ];
      if (occasion.isMergeRetested) return { refuse, notes, retested: rerun.findings.length === 0 };
      return occasion.strict ? { refuse: [...refuse, ...stale], notes } : { refuse, tolerate: stale, notes };
    }
    case 'audit':
      return occasion.strict ? { refuse: [...sound, ...stale], notes } : { refuse: sound, tolerate: stale, notes };
    case 'show': {
      // A receipt can be shown once its signature holds. What `verify` would refuse besides comes as notes.
      const { landing } = occasion;
      if (!signed) return { refuse: sound };
      if (landing === 'landed') return { refuse: [], tolerate: [...sound, ...stale], notes };
      const tolerate = [...sound, ...stale, ...whatLandsWasSigned(change, landing)];
      return { refuse: [], tolerate, notes: [...notes, ...behindTarget(change, landing).notes] };
    }
  }
}
