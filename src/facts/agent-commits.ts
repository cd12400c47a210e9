import type { AgentCommit } from '../core/judge/facts.js';
import { agentAddressFinder } from '../core/judge/rules/authorship.js';
import type { CommitNode } from '../core/objects/commit-graph.js';
import type { Policy } from '../core/policy/policy.js';
import type { Repository } from '../git/repository.js';
import { editedMerges } from './branch.js';

/** The commits that match `agentEmails`. */
export async function agentCommitsAmong(
  repository: Repository,
  nodes: CommitNode[],
  policy: Policy,
): Promise<AgentCommit[]> {
  if (policy.agentEmails.length === 0) return [];
  const { objects } = repository;
  const agentIn = agentAddressFinder(policy);
  const found: (CommitNode & { address: string })[] = [];
  for (const node of nodes) {
    const address = agentIn((await objects.read(node.id, 'commit')).toString());
    if (address !== undefined) found.push({ ...node, address });
  }
  const edited = await editedMerges(
    repository,
    found.filter(({ parents }) => parents.length === 2),
  );
  const addsWork = async ({ id, tree, parents }: CommitNode) => {
    if (parents.length === 2) return edited.includes(id);
    return parents.length !== 1 || (await objects.commit(parents[0] ?? '')).tree !== tree;
  };
  return Promise.all(
    found.map(async (node) => ({ id: node.id, address: node.address, addsWork: await addsWork(node) })),
  );
}
