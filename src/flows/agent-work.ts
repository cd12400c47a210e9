import type { CommitNode } from '../core/facts.js';
import type { Finding } from '../core/findings.js';
import { agentWorkCheck } from '../core/rules/authorship.js';
import { editedMerges } from '../git/branch-facts.js';
import type { Target } from '../git/policy.js';
import type { Repository } from '../git/repository.js';
import type { History } from './history-walk.js';

/** The commits that match `agentEmails`, and belong to no change. */
export async function unplannedAgentWork(
  repository: Repository,
  { spans, others }: History,
  { policy }: Target,
): Promise<Finding[]> {
  if (policy.agentEmails.length === 0) return [];
  const check = agentWorkCheck(policy);
  const findings: Finding[] = [];
  for (const node of others) {
    const found = check(node.id, (await repository.objects.read(node.id, 'commit')).toString());
    if (found.length > 0 && (spans.length === 0 || (await addsWork(repository, node)))) findings.push(...found);
  }
  return findings;
}

/** `verify` accepts empty commits and git's own merges around a change, so a queue must too. */
async function addsWork(repository: Repository, node: CommitNode): Promise<boolean> {
  const [parent, ...merged] = node.parents;
  if (parent === undefined || merged.length > 1) return true;
  if (merged.length === 1) return (await editedMerges(repository, [node])).length > 0;
  return (await repository.objects.commit(parent)).tree !== node.tree;
}
