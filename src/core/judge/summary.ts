import type { ChangeSummary } from '../generated/types.js';
import { filesAddedLater } from './rules/review.js';
import type { Verdict } from './verdict.js';

/** What a reviewer wants to know of a judged change. The receipt's claims appear only once it is trusted. */
export function summarise(verdict: Verdict, commit: string): ChangeSummary[] {
  const { change, signed, status, tests, review, retested } = verdict;
  if (!change) return [];
  const addedLater = filesAddedLater(change);
  const claim = signed?.statement.predicate;
  return [
    {
      id: change.id,
      commit,
      status,
      goal: change.plan.goal,
      contract: change.contractName,
      files: change.plan.files.map(({ path }) => path),
      testCommand: change.plan.test_command,
      ...(claim && { runs: claim.runs, signer: signed.signer, signedAt: claim.signedAt, sandbox: claim.sandbox }),
      ...(review?.reasons.length && { needsPerson: review.reasons, approver: review.approver ?? undefined }),
      ...(tests && { tests }),
      ...(claim?.probe && { probe: claim.probe, unprobed: claim.unprobed }),
      ...(addedLater.length > 0 && { addedLater }),
      ...(retested && { retested }),
    },
  ];
}
