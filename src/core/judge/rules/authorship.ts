import { type Finding, finding } from '../../findings.js';
import { matchingAddresses } from '../../policy/globs.js';
import type { Policy } from '../../policy/policy.js';

const ADDRESS_LINES = /^(?:author |co-authored-by:)[^<\n]*<([^>\n]*)>/gim;

/** A commit that belongs to no change is a person's work, unless its author or a co-author is an agent. */
export function agentWorkCheck({ agentEmails }: Policy): (id: string, commitText: string) => Finding[] {
  const isAgent = matchingAddresses(agentEmails);
  return (id, text) => {
    const address = [...text.matchAll(ADDRESS_LINES)].map(([, found = '']) => found.trim()).find(isAgent);
    if (address === undefined) return [];
    const hint = 'redo that work under a plan, with `gate start` or `gate run`.';
    return [finding('plan-missing', `a commit by the agent ${address} belongs to no change`, { commit: id, hint })];
  };
}
