import type { Finding } from '../core/findings.js';
import type { CommitNode } from '../core/judge/facts.js';
import { agentWorkCheck } from '../core/judge/rules/authorship.js';
import { editedMerges } from '../facts/branch.js';
import type { History } from '../facts/range.js';
import type { Target } from '../facts/target/policy.js';
import type { Repository } from '../git/repository.js';

/** The commits that match `agentEmails`, and belong to no change. */
export async function unplannedAgentWork(
  repository: Repository,
  { spans, others }: History,
  { policy }: Target,
): Promise<Finding[]> {
  if (policy.agentEmails.length === 0) return [];
  const check = agentWorkCheck(policy);
  const byAgents = new Map<CommitNode, Finding[]>();
  for (const node of others) {
    const found = check(node.id, (await repository.objects.read(node.id, 'commit')).toString());
    if (found.length > 0) byAgents.set(node, found);
  }
  const exempt = new Set(spans.length > 0 ? await addingNoWork(repository, [...byAgents.keys()]) : []);
  return [...byAgents].flatMap(([node, found]) => (exempt.has(node) ? [] : found));
}

/** `verify` accepts empty commits and git's own merges around a change, so a queue must too. */
async function addingNoWork(repository: Repository, nodes: CommitNode[]): Promise<CommitNode[]> {
  const merges = nodes.filter(({ parents }) => parents.length === 2);
  const edited = await editedMerges(repository, merges);
  const idle = merges.filter(({ id }) => !edited.includes(id));
  for (const node of nodes) {
    const [parent, merged] = node.parents;
    if (parent && !merged && (await repository.objects.commit(parent)).tree === node.tree) idle.push(node);
  }
  return idle;
}
