import type { ChangeSummary } from '../generated/types.js';
import { type Judgement, statusOf } from './change.js';

/** What a reviewer wants to know of a judged change. The receipt's claims appear only once it is trusted. */
export function summarise(judgement: Judgement, commit: string): ChangeSummary[] {
  const { change, signed } = judgement;
  if (!change) return [];
  const claim = signed?.statement.predicate;
  return [
    {
      id: change.id,
      commit,
      status: statusOf(judgement),
      goal: change.plan.goal,
      contract: change.contractName,
      files: change.plan.files.map(({ path }) => path),
      testCommand: change.plan.test_command,
      ...(claim && { runs: claim.runs, signer: signed.signer, signedAt: claim.signedAt, sandbox: claim.sandbox }),
    },
  ];
}
