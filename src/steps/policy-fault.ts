import type { Report } from '../core/findings.js';
import { expectedFindings, report } from '../core/findings.js';
import { isAgentBranch } from '../core/policy/policy.js';
import { POLICY_CODES } from '../facts/target/policy.js';

/** Without a valid policy, hooks block `agent/**` and only warn elsewhere, so that a person can commit the fix. */
export function withoutPolicy(error: unknown, branches: (string | undefined)[]): Report {
  const faults = expectedFindings(error, POLICY_CODES);
  const isAgents = branches.some((branch) => branch !== undefined && isAgentBranch(branch, undefined));
  return report(isAgents ? { findings: faults } : { notes: faults });
}
