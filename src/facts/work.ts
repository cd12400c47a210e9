import { approvalPathOf, isEvidence, planPathOf, receiptPathOf } from '../core/evidence/files.js';
import { signedTreeOf } from '../core/evidence/receipt.js';
import type { PathChange } from '../core/generated/types.js';
import type { CommitFacts, WorkFacts } from '../core/judge/facts.js';
import { LIMITS } from '../core/limits.js';
import type { CommitNode } from '../core/objects/commit-graph.js';
import { type FileState, idOf, kindOf } from '../core/objects/file-state.js';
import { withoutEvidence } from '../core/objects/ids.js';
import { contractNameOf } from '../core/plan/plan.js';
import { findContract } from '../core/policy/policy.js';
import { contains, hasCommit, isShallow } from '../git/read/history.js';
import { newPathBudget } from '../git/read/tree-diff.js';
import type { Repository } from '../git/repository.js';
import { newFoldersIn, readApproval, readPlans, readReceipt } from './evidence/files.js';
import { readBase } from './plan-rules.js';
import { type Target, teamSchemaOf } from './target/policy.js';

/** One commit of a change, before its plan has been read. */
export interface Step extends Omit<CommitFacts, 'plan'> {
  planAt(path: string, earlier: FileState | null): FileState | null;
}

export interface Work {
  /** The merge base. */
  base: CommitNode;
  changes: PathChange[];
  steps: Step[];
  /** Null for a commit that is about to be made. */
  headTree: string | null;
}

export type InTarget = (commit: string) => Promise<boolean>;

export const stateAfter = (changes: PathChange[], path: string) =>
  changes.find((change) => change.path === path)?.after;

export function inHistoryOf(repository: Repository, tip: string): InTarget {
  return async (commit) => (await hasCommit(repository, commit)) && contains(repository, tip, commit);
}

/** What a line of commits does, each by itself and all together. */
export async function readWork(repository: Repository, baseCommit: string, nodes: CommitNode[]): Promise<Work> {
  const { objects, differ } = repository;
  const base = await objects.commit(baseCommit);
  const headTree = (nodes.at(-1) ?? base).tree;
  const trees = new Map([base, ...nodes].map(({ id, tree }) => [id, tree]));
  const own = new Set(nodes.map(({ id }) => id));
  const budget = newPathBudget();
  const steps = await Promise.all(
    nodes.map(async ({ id, tree, parents }): Promise<Step> => {
      const fromTarget = parents.find((parent) => !own.has(parent));
      const parent = fromTarget ?? parents[0] ?? baseCommit;
      const touched = await differ.between(trees.get(parent) ?? (await objects.commit(parent)).tree, tree, budget);
      const planAt: Step['planAt'] = (path, earlier) => {
        const written = stateAfter(touched, path);
        return written === undefined && fromTarget === undefined ? earlier : (written ?? null);
      };
      return { id, touched, added: touched, planAt };
    }),
  );
  const onlyStep = nodes.length === 1 && nodes[0]?.parents[0] === baseCommit ? steps[0] : undefined;
  const changes = onlyStep?.touched ?? (await differ.between(base.tree, headTree));
  // The rules go by ids, so a file whose object is lost would otherwise pass.
  const written = changes.flatMap(({ path, after }) =>
    after && kindOf(after) === 'file' && !isEvidence(path) ? idOf(after) : [],
  );
  await Promise.all(written.slice(0, LIMITS.planFiles).map((blob) => objects.sizeOf(blob)));
  return { base, headTree, steps, changes };
}

/** Reads the evidence that the work carries, and whatever its plan refers to. */
export async function workFactsOf(
  repository: Repository,
  target: Target,
  { base, changes, steps, headTree }: Work,
  inTarget: InTarget = inHistoryOf(repository, target.commit),
): Promise<WorkFacts> {
  const newFolders = await newFoldersIn(repository, base.tree, changes);
  const [id = ''] = newFolders;

  const planStates: (FileState | null)[] = [];
  for (const step of steps) planStates.push(step.planAt(planPathOf(id), planStates.at(-1) ?? null));
  const plans = await readPlans(repository, planStates);
  const documents = [...new Set(plans)].map((plan) => plan?.document.value);
  const contract = findContract(target.policy, contractNameOf(plans.at(-1)?.document.value));

  const receiptState = stateAfter(changes, receiptPathOf(id));
  const receipt = receiptState ? await readReceipt(repository, receiptState) : null;
  const approvalState = stateAfter(changes, approvalPathOf(id));
  const statement = receipt?.value?.statement.value;
  const testedTree = headTree && withoutEvidence(await repository.objects.tree(headTree)).id;
  const baseMatters = statement && statement.predicate.baseCommit !== base.id && signedTreeOf(statement) !== testedTree;
  const isInTarget = !baseMatters || (await inTarget(statement.predicate.baseCommit));

  return {
    newFolders,
    changes,
    commits: steps.map(({ id: commit, touched, added }, index) => ({
      id: commit,
      touched,
      added,
      plan: plans[index] ?? null,
    })),
    base: await readBase(repository, base.id, documents),
    teamSchema: await teamSchemaOf(repository, target, contract),
    receipt,
    approval: approvalState ? await readApproval(repository, approvalState) : null,
    testedTree,
    signedBase: isInTarget ? 'in-target' : isShallow(repository) ? 'unknown' : 'elsewhere',
  };
}
