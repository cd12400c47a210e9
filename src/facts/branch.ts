import { refusal } from '../core/findings.js';
import type { BranchFacts, HistoryFacts } from '../core/judge/facts.js';
import { firstOffTheLine } from '../core/judge/rules/history.js';
import { LIMITS } from '../core/limits.js';
import type { CommitNode } from '../core/objects/commit-graph.js';
import { commitsIn, isCutOff, isShallow, mergeBasesOf } from '../git/read/history.js';
import { automaticMerges } from '../git/read/merge-tree.js';
import type { Revision } from '../git/read/revision.js';
import type { Repository } from '../git/repository.js';
import type { Target } from './target/policy.js';
import { type InTarget, readWork, workFactsOf } from './work.js';

export const namesOf = ({ name, branch }: Revision) => ({
  displayName: name,
  branch: branch === undefined ? null : name,
});

/** What every occasion needs to know of a branch. */
export async function branchFacts(repository: Repository, target: Target, head: Revision): Promise<BranchFacts> {
  const [nodes, mergeBases] = await Promise.all([
    commitsIn(repository, { include: [head.commit], exclude: [target.commit] }, LIMITS.branchCommits + 1),
    mergeBasesOf(repository, target.commit, [head.commit]),
  ]);
  const complete = !(await isCutOff(repository, { include: [head.commit, target.commit], exclude: mergeBases }));
  return lineFacts(repository, target, namesOf(head), { complete, mergeBases, nodes });
}

/** The same for commits that the caller has picked out, as an audit does. */
export async function lineFacts(
  repository: Repository,
  target: Target,
  names: Pick<BranchFacts, 'displayName' | 'branch'>,
  line: Omit<HistoryFacts, 'editedMerges'>,
  inTarget?: InTarget,
): Promise<BranchFacts> {
  const { complete, mergeBases, nodes } = line;
  const { policy } = target;
  if (nodes.length > LIMITS.branchCommits) {
    throw refusal('too-large', `${names.displayName} has more than ${LIMITS.branchCommits} commits of its own`);
  }
  const [mergeBase, ...otherBases] = mergeBases;
  if (!complete || !mergeBase || otherBases.length > 0 || firstOffTheLine(nodes)) {
    return { ...names, policy, history: { ...line, editedMerges: [] }, work: null };
  }
  const work = await workFactsOf(repository, target, await readWork(repository, mergeBase, nodes), inTarget);
  return { ...names, policy, history: { ...line, editedMerges: await editedMerges(repository, nodes) }, work };
}

export async function editedMerges(repository: Repository, nodes: CommitNode[]): Promise<string[]> {
  const merges = nodes.filter(({ parents }) => parents.length > 1);
  const automatic = await automaticMerges(
    repository,
    merges.map(({ parents }) => parents),
  );
  return merges.filter(({ tree }, index) => automatic[index]?.tree !== tree).map(({ id }) => id);
}

/**
 * The same for many branches, from one walk of history. Undefined for a branch that the target contains.
 * One that is not a plain line on a commit of the target is read by itself.
 */
export async function factsOfBranches(repository: Repository, target: Target, heads: Revision[]) {
  const all = await commitsIn(repository, { include: heads.map(({ commit }) => commit), exclude: [target.commit] });
  const byId = new Map(all.map((node) => [node.id, node]));
  const shallow = isShallow(repository);
  return heads.map((head): (() => Promise<BranchFacts>) | undefined => {
    const nodes: CommitNode[] = [];
    let below = head.commit;
    for (let node = byId.get(below); node; node = byId.get(below)) {
      if (shallow || node.parents.length !== 1) return () => branchFacts(repository, target, head);
      nodes.push(node);
      below = node.parents[0] ?? '';
    }
    const line = { complete: true, mergeBases: [below], nodes: nodes.reverse() };
    return nodes.length > 0 ? () => lineFacts(repository, target, namesOf(head), line) : undefined;
  });
}
