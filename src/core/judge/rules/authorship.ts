import { type Finding, finding } from '../../findings.js';
import { matchingAddresses } from '../../policy/globs.js';
import type { Policy } from '../../policy/policy.js';
import type { RangeFacts } from '../facts.js';

const ADDRESS_LINES = /^(?:author |co-authored-by:)[^<\n]*<([^>\n]*)>/gim;

/** Gives the author or co-author of a commit who matches `agentEmails`. */
export function agentAddressFinder({ agentEmails }: Policy): (commitText: string) => string | undefined {
  const isAgent = matchingAddresses(agentEmails);
  return (text) => [...text.matchAll(ADDRESS_LINES)].map(([, found = '']) => found.trim()).find(isAgent);
}

/**
 * An agent's commit must belong to a change, or any branch name would get it past the gate.
 * `verify` accepts empty commits and git's own merges around a change, so a range that holds one must too.
 */
export function agentsWorkUnderPlans({ agentCommits, changes }: RangeFacts, hasLanded: boolean): Finding[] {
  const hint =
    '`gate inspect` tests that work as it is. For this check, redo it under a plan, with `gate start` or `gate run`.';
  return agentCommits
    .filter(({ addsWork }) => addsWork || (changes.length === 0 && !hasLanded))
    .map(({ id, address }) =>
      finding('plan-missing', `a commit by the agent ${address} belongs to no change`, { commit: id, hint }),
    );
}
