import { evidencePathsOf, planPathOf } from '../../evidence/files.js';
import { type Finding, finding } from '../../findings.js';
import { byPath, kindOf, verbOf } from '../../objects/file-state.js';
import { isOpenPlan, looseEntries } from '../../plan/plan.js';
import { listed, shellWord } from '../../text.js';
import type { CommitFacts, PlanFile } from '../facts.js';
import type { Change } from './plan.js';

export function permittedPaths(id: string, plan: PlanFile | null): Set<string> {
  return new Set([...evidencePathsOf(id), ...looseEntries(plan?.document.value).map(({ path }) => path)]);
}

export const mayAmend = ({ contract, plan }: Change) => contract.amendable && isOpenPlan(plan);

export const whatPlanAllows = ({ plan }: Change) => `The plan allows: ${listed(plan.files.map(({ path }) => path))}`;

export function orWidenPlan(change: Change): string {
  return mayAmend(change)
    ? `or first add the path to ${planPathOf(change.id)} in a commit of its own`
    : 'or start again with a plan that names the path';
}

/**
 * V4. Each commit touches only the evidence and the paths that its plan names, and leaves them plain files.
 * Every commit counts: a secret that is added and removed again still lands in history.
 */
export function* onlyPlannedPaths(change: Change): Generator<Finding> {
  const permitted = new Map<PlanFile | null, Set<string>>();
  const reported = new Set<string>();
  const detail = whatPlanAllows(change);
  for (const commit of change.commits) {
    const paths = permitted.get(commit.plan) ?? permittedPaths(change.id, commit.plan);
    permitted.set(commit.plan, paths);
    for (const touched of commit.touched) {
      const { path, after } = touched;
      const kind = after === null ? 'file' : kindOf(after);
      if (reported.has(path) || (paths.has(path) && kind === 'file')) continue;
      reported.add(path);
      const where = { path, commit: commit.id ?? undefined, state: verbOf(touched) };
      if (paths.has(path)) {
        yield finding('path-escape', `${change.displayName} turns a planned path into a ${kind}`, where);
      } else {
        const when = commit.plan ? 'that its plan does not name' : 'before it has a plan';
        const hint = surpriseHint(change, commit, path);
        yield finding('surprise-file', `${change.displayName} changes a file ${when}`, { ...where, detail, hint });
      }
    }
  }
}

function surpriseHint(change: Change, commit: CommitFacts, path: string): string {
  if (commit.id !== null) return `take ${path} out of that commit (amend it, or rebase), ${orWidenPlan(change)}.`;
  const pathspec = /^\w[^*?[\\]*$/.test(path) ? `:/${path}` : `:(top,literal)${path}`;
  const undo = `git restore --source=${change.base.commit.slice(0, 12)} --staged --worktree -- ${shellWord(pathspec)}`;
  return `drop the edit with \`${undo}\`, ${orWidenPlan(change)}.`;
}

/** V9. Each written file is the plan applied to the merge base. The signer's word is not enough: the plan is replayed. */
export function filesFollowPlan({ displayName, writes, edits }: Change): Finding[] {
  const actual = byPath(edits);
  return writes
    .filter(({ path, before, after }) => (actual.get(path) ?? { after: before }).after !== after)
    .map(({ path }) =>
      finding('content-mismatch', `${displayName} has a file that is not what its plan writes`, { path }),
    );
}

/** Finished work changes a planned file. V3 can tell that for a plan with content, but not for an open one. */
export function changesSomething({ displayName, plan, edits }: Change): Finding[] {
  if (edits.length > 0 || !isOpenPlan(plan)) return [];
  const hint = 'commit the work, then run `gate attest`.';
  return [finding('empty-change', `${displayName} changes none of its planned files`, { hint })];
}
