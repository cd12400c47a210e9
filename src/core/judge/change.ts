import { testsClaimOf } from '../evidence/test-lists.js';
import type { Finding } from '../findings.js';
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
import type { ForgeReview } from './rules/forge-review.js';
import { historyIsComplete, mergesAreAutomatic, oneLineOfCommits } from './rules/history.js';
import { behindTarget, laterMergesKeepSignedFiles, whatLandsWasSigned } from './rules/landing.js';
import { type Change, oneValidPlan, planComesFirst, usesAskedContract } from './rules/plan.js';
import { changesAreSigned, namesThisChange, signedBaseIsKnown, signedReceipt, treeWasTested } from './rules/receipt.js';
import { runsMeetContract } from './rules/receipt-runs.js';
import { notesForReviewer } from './rules/review.js';
import { auditWouldAgree, overwritesNobody } from './rules/signing.js';
import { rerunPasses } from './runs.js';
import { type Group, rulingFor } from './table.js';
import { type Verdict, verdictOf } from './verdict.js';

/** Judges a branch that should hold one change. This lists the rules, and table.ts says which of them decide when. */
export function judgeChange(facts: BranchFacts, occasion: Occasion): Verdict {
  const unjudgeable = writeStaysInCheckout(facts, occasion) ?? historyIsComplete(facts) ?? oneLineOfCommits(facts);
  if (unjudgeable) return verdictOf({ refuse: [unjudgeable] });
  if (occasion.name === 'plan') return verdictOf({ refuse: planComesFirst(facts) });
  const { change, findings: ofPlan } = oneValidPlan(facts);
  if (!change) return verdictOf({ refuse: ofPlan });

  const { signed, findings: ofSignature } = signedReceipt(change);
  const claim = signed?.statement.predicate;
  const rerun = rerunPasses('rerun' in occasion ? occasion.rerun : []);
  const tests = rerun.shown?.tests ? testsClaimOf(rerun.shown.tests) : (claim?.tests ?? null);
  const strength = rerun.shown?.strength ?? claim?.strength;
  const review = approvedByPerson(change, { tests, strength }, forgeReviewOn(occasion));
  const isMergeRetested =
    occasion.name === 'range' ? occasion.isMergeRetested : occasion.name === 'merge' && rerun.passed;
  const behind = behindTarget(change, occasion);

  const rules: Record<Group, () => Finding[]> = {
    tests: () => [...rerun.findings],
    commits: () => [
      ...mergesAreAutomatic(facts, change),
      ...ofPlan,
      ...('contract' in occasion ? usesAskedContract(change, occasion.contract) : []),
      ...onlyPlannedPaths(change),
      ...approvalIsWellFormed(change, review),
      ...planStaysAsCommitted(change),
      ...filesFollowPlan(change),
    ],
    person: () => review.pending,
    files: () => [
      ...('destination' in occasion ? writeIsPlanned(change, occasion.destination) : []),
      ...('workingFiles' in occasion ? checkoutHasNoSurprises(change, occasion.workingFiles) : []),
    ],
    work: () => workIsDone(change, occasion),
    signature: () => ofSignature,
    receipt: () =>
      signed
        ? [
            ...namesThisChange(change, signed),
            ...runsMeetContract(change, signed),
            ...changesAreSigned(change, signed, occasion),
            ...signedBaseIsKnown(change, signed),
          ]
        : [],
    fresh: () => [...(signed && !isMergeRetested ? treeWasTested(change, signed) : []), ...behind.findings],
    landing: () => [
      ...(signed && 'landing' in occasion && occasion.landing !== 'landed'
        ? whatLandsWasSigned(change, occasion.landing)
        : []),
      ...(signed && 'laterMerges' in occasion ? laterMergesKeepSignedFiles(change, occasion.laterMerges) : []),
    ],
    signing: () => [
      ...('origin' in occasion ? overwritesNobody(change, occasion.origin) : []),
      ...('atBase' in occasion ? auditWouldAgree(change, occasion.atBase) : []),
    ],
  };
  const ruling = rulingFor(occasion, rules, { isSigned: signed !== null, isLeftToForge: review.isLeftToForge });

  // A dry run signs nothing, so its report shows its own runs, and not those of an earlier receipt.
  const evidence = occasion.name === 'dry-run' ? rerun.shown : claim && signed && { ...claim, signer: signed.signer };
  const notes = [
    ...ruling.notes,
    ...notesForReviewer(change, { probe: evidence?.probe, tests, strength }),
    ...behind.notes,
    ...rerun.notes,
  ];
  const retested = isMergeRetested && rerun.findings.length === 0;
  return verdictOf(
    { ...ruling, notes },
    { change, signed, evidence: evidence ?? null, tests, strength, review, retested },
  );
}

/** An audit and a push can't see the forge. Anywhere else, a review that the caller has not reported has not been given. */
function forgeReviewOn(occasion: Occasion): ForgeReview {
  if ('forge' in occasion) return occasion.forge;
  return occasion.name === 'audit' || occasion.name === 'push-to-land' ? 'unseen' : { head: '', approval: null };
}

/** An agent that stops may have its work on disk only. Anywhere else, the work is what is committed. */
function workIsDone(change: Change, occasion: Occasion): Finding[] {
  if (occasion.name !== 'stop' && occasion.name !== 'hand-over') return changesSomething(change);
  const uncommitted = plannedWorkIsCommitted(change, occasion.workingFiles);
  return [...workHasBegun(change, uncommitted.length > 0), ...(occasion.name === 'stop' ? uncommitted : [])];
}
