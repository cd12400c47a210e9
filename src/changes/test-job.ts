import type { PathChange, Plan } from '../core/generated/types.js';
import type { Contract } from '../core/policy/policy.js';
import type { TestJob } from '../core/runs/job.js';
import type { Target } from '../facts/target/policy.js';

export interface ChangeToTest {
  contract: Contract;
  plan: Plan;
  baseCommit: string;
  /** Without the evidence. */
  edits: PathChange[];
}

/**
 * How a change is tested. `receipt` is all that its contract asks. `rerun` is as much of that as CI can hold it to.
 * `passing` only asks whether the test and the checks pass.
 */
export function testJobOf(
  { contract, plan, baseCommit, edits }: ChangeToTest,
  target: Target,
  asks: 'receipt' | 'rerun' | 'passing',
  messagePrefix = '',
): TestJob {
  const isForReceipt = asks === 'receipt';
  return {
    settings: isForReceipt
      ? contract
      : { ...contract, probeSeconds: 0, strength: asks === 'rerun' ? contract.strength : 'off' },
    command: plan.test_command,
    baseCommit,
    baseBranch: target.branch,
    edits,
    // By exit code alone, a rerun can't compare: on a target that is red for any reason, every change fails first.
    compares: isForReceipt || (asks === 'rerun' && contract.results !== undefined),
    mayRemember: isForReceipt,
    messagePrefix,
  };
}
