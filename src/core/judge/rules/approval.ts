import { approverOf, retiredHashOf } from '../../evidence/approval.js';
import { approvalPathOf, isEvidence } from '../../evidence/files.js';
import { NO_TOUCH } from '../../evidence/ssh-signature.js';
import { fullCountOf } from '../../evidence/test-lists.js';
import { type Finding, finding } from '../../findings.js';
import type { ReviewReason, StrengthClaim, TestsClaim } from '../../generated/types.js';
import { byPath, disagreements, verbOf } from '../../objects/file-state.js';
import { sha256 } from '../../objects/ids.js';
import { allowedPaths, coveredPaths } from '../../policy/globs.js';
import { counted, listed, quote, shellWord } from '../../text.js';
import { approvedOnForge, approverOnForge, type ForgeReview, REVIEW_ON_FORGE } from './forge-review.js';
import { type Change, updateCommand } from './plan.js';
import { weaknessesOf } from './strength.js';

export interface Review {
  /** Why a person must approve the change. None if a machine's word is enough. */
  reasons: ReviewReason[];
  /** Who has approved it as it is now. */
  approver: string | null;
  /** One for each reason, unless a signed approval covers it. */
  pending: Finding[];
  /** They are only notes: the forge has had its review, or it is the forge that holds the change back. */
  isLeftToForge: boolean;
}

/**
 * A change that touches a review path, or that retires or weakens a test under `"review"`, needs a listed person's
 * signature. That is bound to the id, the plan, the changed files and the retired tests: it survives a rebase, but no edit.
 * Under `"review": "forge"`, a review of this very commit on the forge will do too.
 */
export function approvedByPerson(
  change: Change,
  { tests, strength }: { tests: TestsClaim | null; strength: StrengthClaim | undefined },
  forge: ForgeReview,
): Review {
  const reasons = [
    ...reviewPathsOf(change),
    ...(change.contract.retiring === 'review' ? retiredTestsOf(tests) : []),
    ...(change.contract.strength === 'review' ? weaknessesOf(strength) : []),
  ];
  if (reasons.length === 0) return { reasons, approver: null, pending: [], isLeftToForge: false };
  const { review } = change.contract;
  const { approver, fault } = standingApproval(change, tests);
  const reviewer = review === 'forge' ? approverOnForge(forge) : null;
  const particulars = reviewer ? { hint: approvedOnForge(reviewer) } : { detail: fault, hint: howToApprove(change) };
  const pending = reasons.map((reason) =>
    finding('approval-needed', `${change.displayName} needs a person's approval`, { ...reason, ...particulars }),
  );
  const isLeftToForge = review === 'note' || reviewer !== null || (review === 'forge' && forge === 'unseen');
  return { reasons, approver: approver ?? reviewer, pending: approver ? [] : pending, isLeftToForge };
}

/** Every commit counts, since each lands in history. Until there is any work, the plan says what is coming. */
function reviewPathsOf({ contract, commits, edits, plan }: Change): ReviewReason[] {
  const [isAllowed, isForReview] = [allowedPaths(contract.paths), coveredPaths(contract.reviewPaths)];
  const touched = new Set(commits.flatMap((commit) => commit.touched.map(({ path }) => path)));
  const planned = plan.files.map(({ path }) => path);
  const hasBegun = planned.some((path) => touched.has(path));
  const edited = byPath(edits);
  return (hasBegun ? [...touched] : planned)
    .filter((path) => !isEvidence(path) && !isAllowed(path) && isForReview(path))
    .map((path) => {
      const edit = edited.get(path);
      return {
        path,
        state: `${edit ? verbOf(edit) : hasBegun ? 'changed and put back' : 'planned'}, a review path`,
      };
    });
}

export function retiredTestsOf(tests: TestsClaim | null): ReviewReason[] {
  if (!tests) return [];
  const state = 'does not pass as the target wrote it';
  const unlisted = fullCountOf(tests, 'retired') - tests.retired.length;
  return [
    ...tests.retired.map((test) => ({ test, state })),
    ...(unlisted > 0 ? [{ test: `${counted(unlisted, 'more test')}`, state }] : []),
  ];
}

function standingApproval(change: Change, tests: TestsClaim | null): { approver?: string; fault?: string } {
  const { approval, policy } = change;
  if (!approval) return {};
  if (approval.problem !== undefined)
    return { fault: `The approval in the branch can't be used: it ${approval.problem}.` };
  const approver = approverOf(approval.value, policy.approvers);
  if (!approver) {
    const untouched = approverOf(
      approval.value,
      policy.approvers.map(({ name, key }) => ({ name, key: `${key} ${NO_TOUCH}` })),
    );
    return {
      fault: untouched
        ? `The hardware key of ${untouched.name} signed the approval without being touched, and its line in the policy does not say ${NO_TOUCH}.`
        : 'The approval in the branch has no valid signature by an approver whom the target lists.',
    };
  }

  const { claim } = approval.value;
  const outdated = (why: string) => ({ fault: `The approval by ${approver.name} is outdated: ${why}.` });
  if (claim.id !== change.id) return { fault: `The approval in the branch is for another change, ${quote(claim.id)}.` };
  if (claim.planSha256 !== sha256(change.planFile.bytes)) return outdated('the plan has changed since');
  const edited = disagreements(claim.changes, change.edits);
  if (edited.length > 0) return outdated(`${listed(edited, 3)} changed since`);
  const approved = new Set(claim.retired);
  // An approval of a parametrised test covers its rows.
  const isApproved = (id: string) => approved.has(id) || approved.has(id.replace(/ ?\[.*\]$/s, ''));
  const isWithin = !tests || (tests.retiredSha256 === undefined && tests.retired.every(isApproved));
  return isWithin || retiredHashOf(tests) === claim.retiredSha256
    ? { approver: approver.name }
    : outdated('the change now retires other tests');
}

function howToApprove(change: Change): string {
  const { branch, id, policy, contract } = change;
  if (contract.review === 'note') return "have a person look at this in the forge's review.";
  const command = `gate approve ${shellWord(branch ?? id)}`;
  if (contract.review === 'forge')
    return policy.approvers.length > 0 ? `${REVIEW_ON_FORGE} Or an approver runs \`${command}\`.` : REVIEW_ON_FORGE;
  if (policy.approvers.length > 0)
    return `an approver (${listed(
      policy.approvers.map(({ name }) => name),
      3,
    )}) runs \`${command}\`.`;
  return `the policy lists nobody who may approve. On the target, add "approvers": [{ "name": "NAME", "key": "the line in ~/.ssh/id_ed25519.pub" }]. Then run \`${updateCommand(change)}\` and \`${command}\`.`;
}

/** Any change may have an approval's file. Where nobody will read it as one, it must not be a way to carry anything in. */
export function approvalIsWellFormed({ approval, id }: Change, { reasons }: Review): Finding[] {
  if (approval?.problem === undefined || reasons.length > 0) return [];
  const path = approvalPathOf(id);
  return [
    finding('surprise-file', `the approval ${approval.problem}`, {
      path,
      hint: `this change needs none: run \`git rm ${path}\`, and commit.`,
    }),
  ];
}
