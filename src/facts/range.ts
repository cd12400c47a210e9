import { expectedFindings, finding, refusal } from '../core/findings.js';
import { type ChangeRange, CommitGraph } from '../core/git/commit-graph.js';
import { type Judgement, judge } from '../core/judge/change.js';
import type { CommitNode, Facts } from '../core/judge/facts.js';
import { shortId } from '../core/text.js';
import { type CommitRange, commitsIn, isCutOff, newestOf } from '../git/read/history.js';
import type { Repository } from '../git/repository.js';
import { lineFacts } from './branch.js';
import { evidenceEvents } from './evidence/events.js';
import { POLICY_CODES, type Target, withPolicy } from './target/policy.js';
import { inHistoryOf } from './work.js';

export interface History {
  graph: CommitGraph;
  spans: ChangeRange[];
  /** The commits that belong to no change. */
  others: CommitNode[];
}

/** Finds every change in a range, on either side of any merge. */
export async function changesIn(repository: Repository, range: CommitRange): Promise<History> {
  if (await isCutOff(repository, range))
    throw refusal('history-incomplete', 'this clone is too shallow to hold the commits to judge');
  const graph = new CommitGraph(await commitsIn(repository, range));
  let spans = graph.spans(await evidenceEvents(repository, graph.nodes));
  if (range.exclude.length > 0 && spans.some(({ planned }) => !planned)) {
    // The range begins in the middle of a change.
    const whole = await changesIn(repository, { ...range, exclude: [] });
    spans = whole.spans.filter(({ last }) => graph.has(last.id));
  }
  const owned = new Set(spans.flatMap(({ nodes }) => nodes.map(({ id }) => id)));
  return { graph, spans, others: graph.nodes.filter(({ id }) => !owned.has(id)) };
}

/** Judges a change against the commit that it builds on: under the policy there, or under `current`'s. */
export async function judgeSpan(
  repository: Repository,
  { graph }: History,
  span: ChangeRange,
  current?: Target,
): Promise<Judgement> {
  const { id, nodes, last } = span;
  const displayName = `the change ${id}`;
  const mergeBases = await basesOf(repository, nodes);
  const [commit] = mergeBases;
  if (commit === undefined)
    return { findings: [finding('history-unsupported', `${displayName} builds on no commit`)], notes: [] };
  try {
    const target = current ?? (await withPolicy(repository, { name: shortId(commit), commit }));
    const inTarget = async (signedBase: string) =>
      graph.between(signedBase, commit).length > 0 || inHistoryOf(repository, commit)(signedBase);
    const facts = await lineFacts(repository, target, displayName, { complete: true, mergeBases, nodes }, inTarget);
    const laterMerges = current && (await mergesOf(repository, graph, last.id, facts));
    return judge({ ...facts, laterMerges }, target.policy);
  } catch (error) {
    return { findings: expectedFindings(error, [...POLICY_CODES, 'too-large']), notes: [] };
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
  { change }: Facts,
): Promise<Facts['laterMerges']> {
  const paths = change?.changes.map(({ path }) => path) ?? [];
  return Promise.all(
    graph
      .mergesOf(commit)
      .map(async ({ id, tree }) => ({ id, states: await repository.objects.statesAt(tree, paths) })),
  );
}
