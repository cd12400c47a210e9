import { changeIdIn, evidencePathsOf } from '../../evidence/files.js';
import { type Finding, finding } from '../../findings.js';
import { byPath, kindOf, verbOf } from '../../objects/file-state.js';
import { checkPath } from '../../plan/paths.js';
import { isOpenPlan, looseEntries } from '../../plan/plan.js';
import { coveredPaths } from '../../policy/globs.js';
import { plannablePaths } from '../../policy/policy.js';
import { listed, shellWord } from '../../text.js';
import type { CommitFacts, PlanFile } from '../facts.js';
import { type Change, updateCommand } from './plan.js';

export function permittedPaths(id: string, plan: PlanFile | null): Set<string> {
  return new Set([...evidencePathsOf(id), ...looseEntries(plan?.document.value).map(({ path }) => path)]);
}

export const mayAmend = ({ contract, plan }: Change) => contract.amendable && isOpenPlan(plan);

export const whatPlanAllows = ({ plan }: Change) => `The plan allows: ${listed(plan.files.map(({ path }) => path))}`;

/** The command that adds these paths to the plan, if the contract would allow that. */
export function amendCommandFor(change: Change, paths: string[]): string | undefined {
  const { policy, contract, plan, edits } = change;
  const rules = { policy, allows: plannablePaths(contract), allowance: '', kindAt: () => undefined };
  const isFrozen = coveredPaths(contract.frozen);
  const isNew = (path: string) => edits.some((edit) => edit.path === path && edit.before === null);
  const allowed = paths.filter((path) => !checkPath(path, rules) && (!isFrozen(path) || isNew(path)));
  if (!mayAmend(change) || allowed.length < paths.length || plan.files.length + paths.length > contract.maxFiles)
    return undefined;
  return `gate amend --file ${paths.map((path) => shellWord(path.replace(/^-/, './-'))).join(' ')}`;
}

/** For each of several unplanned paths, one command that adds all those that can be added. */
export function amendCommands(change: Change, paths: string[]): (path: string) => string | undefined {
  const addable = paths.slice(0, change.contract.maxFiles).filter((path) => amendCommandFor(change, [path]));
  const command = amendCommandFor(change, addable);
  return (path) => (addable.includes(path) ? command : undefined);
}

export function orWidenPlan(change: Change, command: string | undefined): string {
  if (command) return `or add it to the plan: \`${command}\``;
  return mayAmend(change)
    ? 'since the contract does not let the plan grow by it'
    : 'or start again with a plan that names the path';
}

/**
 * Each commit touches only the evidence and the paths that its plan names, and leaves them plain files.
 * Every commit counts: a secret that is added and removed again still lands in history.
 */
export function* onlyPlannedPaths(change: Change): Generator<Finding> {
  const permitted = new Map<PlanFile | null, Set<string>>();
  const reported = new Set<string>();
  const detail = whatPlanAllows(change);
  const isStacked = change.commits.some(({ plan, touched }) => !plan && touched.some(({ path }) => changeIdIn(path)));
  for (const commit of change.commits) {
    const paths = permitted.get(commit.plan) ?? permittedPaths(change.id, commit.plan);
    permitted.set(commit.plan, paths);
    const unplanned = commit.touched.map(({ path }) => path).filter((path) => !paths.has(path));
    const commandFor = unplanned.length > 0 ? amendCommands(change, unplanned) : undefined;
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
        const hint =
          isStacked && !commit.plan
            ? `that commit belongs to a change below this one. If that was squashed, run \`${updateCommand(change)}\`.`
            : surpriseHint(change, commit, path, commandFor?.(path));
        yield finding('surprise-file', `${change.displayName} changes a file ${when}`, { ...where, detail, hint });
      }
    }
  }
}

function surpriseHint(change: Change, commit: CommitFacts, path: string, command: string | undefined): string {
  if (commit.id !== null) {
    // A plan covers only the commits that follow it.
    const redo =
      command && commit.plan
        ? `git reset --soft ${commit.id.slice(0, 12)}~ && ${command} && git commit -C ${commit.id.slice(0, 12)}`
        : undefined;
    return `take ${path} out of that commit (amend it, or rebase), ${orWidenPlan(change, redo)}.`;
  }
  const pathspec = /^\w[^*?[\\]*$/.test(path) ? `:/${path}` : `:(top,literal)${path}`;
  const undo = `git restore --source=${change.base.commit.slice(0, 12)} --staged --worktree -- ${shellWord(pathspec)}`;
  return command
    ? `add the file to the plan with \`${command}\`, or drop the edit with \`${undo}\`.`
    : `drop the edit with \`${undo}\`, ${orWidenPlan(change, command)}.`;
}

/** Each written file is the plan applied to the merge base. The signer's word is not enough: the plan is replayed. */
export function filesFollowPlan({ displayName, writes, edits }: Change): Finding[] {
  const actual = byPath(edits);
  return writes
    .filter(({ path, before, after }) => (actual.get(path) ?? { after: before }).after !== after)
    .map(({ path }) =>
      finding('content-mismatch', `${displayName} has a file that is not what its plan writes`, { path }),
    );
}

/** Finished work changes a planned file. A plan with content shows that by itself, but an open one does not. */
export function changesSomething({ displayName, plan, edits }: Change): Finding[] {
  if (edits.length > 0 || !isOpenPlan(plan)) return [];
  const hint = 'commit the work, then run `gate attest`.';
  return [finding('empty-change', `${displayName} changes none of its planned files`, { hint })];
}
