import type { ChangeSummary } from '../generated/types.js';
import type { Verdict } from './verdict.js';

/** What a reviewer wants to know of a judged change. The receipt's claims appear only once it is trusted. */
export function summarise(verdict: Verdict, commit: string): ChangeSummary[] {
  const { change, signed, status, tests, retested } = verdict;
  if (!change) return [];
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
      ...(tests && { tests }),
      ...(retested && { retested }),
    },
  ];
}
