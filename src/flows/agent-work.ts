import type { Finding } from '../core/findings.js';
import { agentWorkCheck } from '../core/rules/authorship.js';
import { editedMerges } from '../git/branch-facts.js';
import type { Target } from '../git/policy.js';
import type { Repository } from '../git/repository.js';
import type { History } from './history-walk.js';

/** The commits that match `agentEmails`, and belong to no change. */
export async function unplannedAgentWork(
  repository: Repository,
  history: History,
  { policy }: Target,
): Promise<Finding[]> {
  if (policy.agentEmails.length === 0) return [];
  const exempt = new Set([...(await gitsOwnMerges(repository, history)), ...(await emptyOpeners(repository, history))]);
  const check = agentWorkCheck(policy);
  const findings: Finding[] = [];
  for (const { id } of history.others.filter((node) => !exempt.has(node.id))) {
    findings.push(...check(id, (await repository.objects.read(id, 'commit')).toString()));
  }
  return findings;
}

/** Git's own merge of a signed change, such as "update branch", adds no work, whoever makes it. */
async function gitsOwnMerges(repository: Repository, { graph, spans }: History): Promise<string[]> {
  const merges = spans.flatMap(({ last }) => graph.mergesOf(last.id)).filter(({ parents }) => parents.length === 2);
  const edited = await editedMerges(repository, merges);
  return merges.map(({ id }) => id).filter((id) => !edited.includes(id));
}

/** Hosted agents open their branch with an empty commit. `verify` accepts that before a plan, so a queue must too. */
async function emptyOpeners({ objects }: Repository, { spans, others }: History): Promise<string[]> {
  const beforePlans = new Set(spans.flatMap(({ nodes }) => nodes[0]?.parents ?? []));
  const openers: string[] = [];
  for (const { id, tree, parents } of others.toReversed()) {
    const [parent, merged] = parents;
    if (!beforePlans.has(id) || !parent || merged || (await objects.commit(parent)).tree !== tree) continue;
    openers.push(id);
    beforePlans.add(parent);
  }
  return openers;
}
