import { isOwnBranch } from '../evidence/files.js';
import type { Finding, Remarks } from '../findings.js';
import { matchingNames } from '../policy/globs.js';
import type { Policy } from '../policy/policy.js';

/** An agent's branch holds exactly one change. Any other is a range of people's work, which may contain changes. */
export type BranchKind = { holds: 'change'; name: string | undefined } | { holds: 'range' };

/** Without a policy nothing can be judged, and the answer is the verdict itself. */
export interface Unjudged extends Remarks {
  holds: 'unknown';
}

export interface MissingPolicy {
  faults: readonly Finding[];
}

/**
 * Says whose branch this is. `names` are all that it goes by, such as the source and the destination of a push.
 * `nameless` says what a bare commit counts as: a tag is people's, but `verify` must not be fooled by a commit id.
 */
export function classifyBranch(names: (string | undefined)[], policy: Policy, nameless?: 'agent'): BranchKind;
export function classifyBranch(names: (string | undefined)[], policy: MissingPolicy): Unjudged;
export function classifyBranch(
  names: (string | undefined)[],
  policy: Policy | MissingPolicy,
  nameless?: 'agent',
): BranchKind | Unjudged {
  const known = names.filter((name) => name !== undefined);
  if ('faults' in policy) return withoutPolicy(known, policy);
  const name = known.find(isOwnBranch) ?? known.find(matchingNames(policy.agentBranches));
  return name !== undefined || (known.length === 0 && nameless) ? { holds: 'change', name } : { holds: 'range' };
}

export const isAgentBranch = (name: string | undefined, policy: Policy) =>
  classifyBranch([name], policy).holds === 'change';

/** A missing or broken policy blocks gate's own branches. Elsewhere it only warns, so that a person can mend it. */
function withoutPolicy(names: string[], { faults }: MissingPolicy): Unjudged {
  return names.some(isOwnBranch)
    ? { holds: 'unknown', findings: faults, notes: [] }
    : { holds: 'unknown', findings: [], notes: faults };
}
