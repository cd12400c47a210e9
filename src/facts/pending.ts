import { join } from 'node:path';
import { EVIDENCE_FOLDER, planPathOf } from '../core/evidence/files.js';
import type { BranchFacts } from '../core/judge/facts.js';
import type { CommitNode } from '../core/objects/commit-graph.js';
import { composeChanges } from '../core/objects/file-state.js';
import { linesOf } from '../git/process.js';
import { commitsIn, isCutOff, mergeBasesOf } from '../git/read/history.js';
import type { Revision } from '../git/read/revision.js';
import type { Status } from '../git/read/status.js';
import { fewChangesBetween } from '../git/read/tree-diff.js';
import type { Repository } from '../git/repository.js';
import { textIfPresent } from '../system/files.js';
import { namesOf } from './branch.js';
import { newFoldersIn } from './evidence/files.js';
import type { Target } from './target/policy.js';
import { type Step, stateAfter, workFactsOf } from './work.js';

const MAX_STEPS = 30;

/**
 * The commit that is about to be made, as if it were the branch's only one: its tree against the merge base, and its plan
 * against HEAD's. Earlier commits are left out, so that a mistake can be amended away.
 */
export async function pendingFacts(
  repository: Repository,
  target: Target,
  head: Revision,
  status: Promise<Status>,
): Promise<BranchFacts> {
  const { objects } = repository;
  const merging = linesOf(textIfPresent(join(repository.paths.gitDir, 'MERGE_HEAD')));
  const heads = [head.commit, ...merging];
  const headNode = await objects.commit(head.commit);
  const mergeBases = await (merging.length > 0
    ? mergeBasesOf(repository, target.commit, heads)
    : mergeBasesOfLine(repository, target.commit, headNode));
  const complete = !(await isCutOff(repository, { include: [...heads, target.commit], exclude: mergeBases }));
  const history = { complete, mergeBases, nodes: [], editedMerges: [] };
  const facts: BranchFacts = { ...namesOf(head), policy: target.policy, history, work: null };
  if (!complete || mergeBases[0] === undefined) return facts;

  const base = await objects.commit(mergeBases[0]);
  const committed = await fewChangesBetween(objects, `040000 ${base.tree}`, `040000 ${headNode.tree}`);
  const { staged } = await status;
  const changes = composeChanges(committed, staged);

  const [id = ''] = await newFoldersIn(repository, base.tree, changes);
  const stagedPlan = staged.find(({ path, before }) => path === planPathOf(id) && before !== null);
  // Putting the plan back as first committed is how a changed plan is amended away.
  const restored = stagedPlan && stagedPlan.after === (await firstVersionOf(repository, stagedPlan.path, head, target));
  const steps: Step[] = [
    {
      id: head.commit,
      touched: [],
      added: [],
      planAt: (path) => stateAfter(restored ? changes : committed, path) ?? null,
    },
    { id: null, touched: changes, added: staged, planAt: (path) => stateAfter(changes, path) ?? null },
  ];
  return { ...facts, work: await workFactsOf(repository, target, { base, changes, steps, headTree: null }) };
}

/** A commit with one parent has that parent's merge base, so git is asked once for each commit of the target. */
async function mergeBasesOfLine(repository: Repository, target: string, head: CommitNode): Promise<string[]> {
  const { objects } = repository;
  const evidenceOf = async ({ tree }: CommitNode) => objects.stateAt(tree, EVIDENCE_FOLDER);
  // Back to the last commit that wrote evidence, which stays the same from one commit to the next.
  let first = head;
  for (let steps = 0; !first.parents.includes(target) && first.parents.length === 1 && steps < MAX_STEPS; steps++) {
    const parent = await objects.commit(first.parents[0] ?? '');
    if ((await evidenceOf(parent)) !== (await evidenceOf(first))) break;
    first = parent;
  }
  if (first.parents.includes(target)) return [target];
  const ofFirst = await repository.rememberForHooks(`merge bases ${target} ${first.id}`, () =>
    mergeBasesOf(repository, target, [first.id]),
  );
  // If the target has that commit, it may have later ones too.
  return ofFirst.includes(first.id) ? mergeBasesOf(repository, target, [head.id]) : ofFirst;
}

async function firstVersionOf(repository: Repository, path: string, head: Revision, target: Target) {
  for (const { tree } of await commitsIn(repository, { include: [head.commit], exclude: [target.commit] })) {
    const state = await repository.objects.stateAt(tree, path);
    if (state !== undefined) return state;
  }
  return undefined;
}
