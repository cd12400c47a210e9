import { refusal } from '../core/findings.js';
import type { CommitNode, Facts, HistoryFacts, LandingFacts } from '../core/judge/facts.js';
import { firstOffTheLine } from '../core/judge/rules/history.js';
import { LIMITS } from '../core/limits.js';
import { commitsIn, isCutOff, mergeBasesOf } from '../git/read/history.js';
import { automaticMerges } from '../git/read/merge-tree.js';
import type { Revision } from '../git/read/revision.js';
import type { Repository } from '../git/repository.js';
import type { Target } from './target/policy.js';
import { changeFactsOf, type InTarget, readWork } from './work.js';

/** What V1 to V11 need to know of a branch. */
export async function branchFacts(repository: Repository, target: Target, head: Revision): Promise<Facts> {
  const [nodes, mergeBases] = await Promise.all([
    commitsIn(repository, { include: [head.commit], exclude: [target.commit] }, LIMITS.branchCommits + 1),
    mergeBasesOf(repository, target.commit, [head.commit]),
  ]);
  const complete = !(await isCutOff(repository, { include: [head.commit, target.commit], exclude: mergeBases }));
  return lineFacts(repository, target, head.name, { complete, mergeBases, nodes });
}

/** The same for commits that the caller has picked out, as an audit does. */
export async function lineFacts(
  repository: Repository,
  target: Target,
  displayName: string,
  line: Omit<HistoryFacts, 'editedMerges'>,
  inTarget?: InTarget,
): Promise<Facts> {
  const { complete, mergeBases, nodes } = line;
  if (nodes.length > LIMITS.branchCommits) {
    throw refusal('too-large', `${displayName} has more than ${LIMITS.branchCommits} commits of its own`);
  }
  const [base, ...otherBases] = mergeBases;
  if (!complete || !base || otherBases.length > 0 || firstOffTheLine(nodes)) {
    return { displayName, stage: 'signed', history: { ...line, editedMerges: [] } };
  }
  const change = await changeFactsOf(repository, target, await readWork(repository, base, nodes), inTarget);
  return {
    displayName,
    stage: 'signed',
    history: { ...line, editedMerges: await editedMerges(repository, nodes) },
    change,
  };
}

export async function editedMerges(repository: Repository, nodes: CommitNode[]): Promise<string[]> {
  const merges = nodes.filter(({ parents }) => parents.length > 1);
  const automatic = await automaticMerges(
    repository,
    merges.map(({ parents }) => parents),
  );
  return merges.filter(({ tree }, index) => automatic[index]?.tree !== tree).map(({ id }) => id);
}

export interface Landing extends LandingFacts {
  /** The merge of target and head. Absent when they conflict. */
  tree?: string;
}

/** What V1 to V12 need to know of a branch. */
export async function factsForMerge(repository: Repository, target: Target, head: Revision) {
  const facts = await branchFacts(repository, target, head);
  const landing =
    facts.change && (await landingOf(repository, target, head.commit, facts.change.base.commit !== target.commit));
  return { ...facts, landing };
}

/** What V12 needs: what a merge would put on the target. */
export async function landingOf(
  repository: Repository,
  target: Target,
  head: string,
  behind: boolean,
): Promise<Landing> {
  const [{ tree, conflicts } = { conflicts: [] }] = behind
    ? await automaticMerges(repository, [[target.commit, head]])
    : [{ tree: (await repository.objects.commit(head)).tree, conflicts: [] }];
  const changes = tree === undefined ? undefined : await repository.differ.between(target.tree, tree);
  return { behind, conflicts, tree, changes };
}
