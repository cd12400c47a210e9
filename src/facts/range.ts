import { expectedFindings, finding, refusal } from '../core/findings.js';
import type { BranchFacts, ChangeInRange, LaterMerge, RangeFacts } from '../core/judge/facts.js';
import { type ChangeRange, CommitGraph, type CommitNode } from '../core/objects/commit-graph.js';
import { shortId } from '../core/text.js';
import { type CommitRange, commitsIn, isCutOff, newestOf } from '../git/read/history.js';
import type { Repository } from '../git/repository.js';
import { agentCommitsAmong } from './agent-commits.js';
import { lineFacts } from './branch.js';
import { eventsAmong, evidenceEdits, touchesPlannedFiles } from './evidence/events.js';
import { POLICY_CODES, type Target, withPolicy } from './target/policy.js';
import { inHistoryOf } from './work.js';

/** Read side by side, to keep git's pipes full. */
export const CHANGES_AT_ONCE = 100;

export interface History {
  graph: CommitGraph;
  changes: ChangeRange[];
  /** The commits that belong to no change. */
  others: CommitNode[];
}

/** Finds every change in a range, on either side of any merge. */
export async function changesIn(repository: Repository, range: CommitRange): Promise<History> {
  if (await isCutOff(repository, range))
    throw refusal('history-incomplete', 'this clone is too shallow to hold the commits to judge');
  const graph = new CommitGraph(await commitsIn(repository, range));
  let changes = graph.changeRanges(await eventsAmong(repository, await evidenceEdits(repository, graph.nodes)));
  if (range.exclude.length > 0 && (await needsEarlierHistory(repository, changes))) {
    const whole = await changesIn(repository, { ...range, exclude: [] });
    changes = whole.changes.filter(({ last }) => graph.has(last.id));
  }
  const owned = new Set(changes.flatMap(({ nodes }) => nodes.map(({ id }) => id)));
  return { graph, changes, others: graph.nodes.filter(({ id }) => !owned.has(id)) };
}

/** The range may begin in the middle of a change, or bring back evidence that was deleted before it. */
async function needsEarlierHistory(repository: Repository, changes: ChangeRange[]): Promise<boolean> {
  for (const { id, planned, nodes, last } of changes) {
    if (!planned || (nodes.length === 1 && !(await touchesPlannedFiles(repository, last.id, id)))) return true;
  }
  return false;
}

/** For commits that are not yet on the target, and so answer to its policy as it is now. */
export async function rangeFacts(
  repository: Repository,
  target: Target,
  displayName: string,
  history: History,
): Promise<RangeFacts> {
  const changes: ChangeInRange[] = [];
  for (let done = 0; done < history.changes.length; done += CHANGES_AT_ONCE) {
    await repository.request.stopIfCancelled();
    const batch = history.changes.slice(done, done + CHANGES_AT_ONCE);
    changes.push(...(await Promise.all(batch.map((found) => changeInRange(repository, history, found, target)))));
  }
  return { displayName, changes, agentCommits: await agentCommitsAmong(repository, history.others, target.policy) };
}

/** A change, against the commit that it builds on: under the policy there, or under `current`'s. */
export async function changeInRange(
  repository: Repository,
  { graph }: History,
  { id, nodes, last }: ChangeRange,
  current?: Target,
): Promise<ChangeInRange> {
  const displayName = `the change ${id}`;
  const named = { id, commit: last.id };
  const mergeBases = await basesOf(repository, nodes);
  const [commit] = mergeBases;
  if (commit === undefined)
    return { ...named, unreadable: [finding('history-unsupported', `${displayName} builds on no commit`)] };
  try {
    const target = current ?? (await withPolicy(repository, { name: shortId(commit), commit }));
    const inTarget = async (signedBase: string) =>
      graph.between(signedBase, commit).length > 0 || inHistoryOf(repository, commit)(signedBase);
    const facts = await lineFacts(
      repository,
      target,
      { displayName, branch: null },
      { complete: true, mergeBases, nodes },
      inTarget,
    );
    return { ...named, facts, laterMerges: current ? await mergesOf(repository, graph, last.id, facts) : [] };
  } catch (error) {
    return { ...named, unreadable: expectedFindings(error, [...POLICY_CODES, 'too-large']) };
  }
}

/** The newest commits outside a change that it contains. More than one is refused. */
async function basesOf(repository: Repository, nodes: CommitNode[]): Promise<string[]> {
  const own = new Set(nodes.map(({ id }) => id));
  const outside = new Set(nodes.flatMap(({ parents }) => parents.filter((parent) => !own.has(parent))));
  const bases = await newestOf(repository, [...outside]);
  const start = nodes[0]?.parents[0];
  if (bases.length < 2 || start === undefined || !bases.includes(start)) return bases;
  // Empty commits before the plan lie on the change's own line, so a later update does not contain them.
  const earlier = await originOfTree(repository, await repository.objects.commit(start));
  return newestOf(repository, [...new Set([...bases.filter((base) => base !== start), earlier])]);
}

/** Goes back for as long as a parent has the very same files. */
async function originOfTree(repository: Repository, { id, tree, parents }: CommitNode): Promise<string> {
  const nodes = await Promise.all(parents.map((parent) => repository.objects.commit(parent)));
  const same = nodes.find((parent) => parent.tree === tree);
  return same ? originOfTree(repository, same) : id;
}

async function mergesOf(
  repository: Repository,
  graph: CommitGraph,
  commit: string,
  { work }: BranchFacts,
): Promise<LaterMerge[]> {
  const paths = work?.changes.map(({ path }) => path) ?? [];
  return Promise.all(
    graph
      .mergesOf(commit)
      .map(async ({ id, tree }) => ({ id, states: await repository.objects.statesAt(tree, paths) })),
  );
}
