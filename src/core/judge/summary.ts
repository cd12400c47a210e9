import type { ChangeSummary } from '../generated/types.js';
import { filesAddedLater } from './rules/review.js';
import type { Verdict } from './verdict.js';

/** What a reviewer wants to know of a judged change. The receipt's claims appear only once it is trusted. */
export function summarise(verdict: Verdict, commit: string): ChangeSummary[] {
  const { change, evidence, status, tests, strength, review, retested } = verdict;
  if (!change) return [];
  const addedLater = filesAddedLater(change);
  const { runs, signer, signedAt, sandbox, agentSandbox, probe, unprobed } = evidence ?? {};
  return [
    {
      id: change.id,
      commit,
      status,
      goal: change.plan.goal,
      contract: change.contractName,
      files: change.plan.files.map(({ path }) => path),
      testCommand: change.plan.test_command,
      ...(evidence && { runs, signer, signedAt, sandbox }),
      ...(agentSandbox !== undefined && { agentSandbox }),
      ...(review?.reasons.length && {
        needsPerson: review.reasons,
        review: change.contract.review,
        approver: review.approver ?? undefined,
      }),
      ...(tests && { tests }),
      ...(strength && { strength }),
      ...(probe && { probe, unprobed }),
      ...(addedLater.length > 0 && { addedLater }),
      ...(retested && { retested }),
    },
  ];
}
