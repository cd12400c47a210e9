import { planPathOf, receiptPathOf } from '../../evidence/files.js';
import { type Finding, finding } from '../../findings.js';
import { byPath, kindOf, verbOf } from '../../git/file-state.js';
import { checkPlan, contractNameOf, isOpenPlan, looseEntries } from '../../plan/plan.js';
import { coveredPaths } from '../../policy/globs.js';
import { listed, shellWord } from '../../text.js';
import type { CommitFacts, Facts, PlanFile } from '../facts.js';
import type { Change } from './plan.js';

function permittedPaths(id: string, plan: PlanFile | undefined): Set<string> {
  return new Set([planPathOf(id), receiptPathOf(id), ...looseEntries(plan?.document.value).map(({ path }) => path)]);
}

const mayAmend = ({ contract, plan }: Change) => contract.amendable && isOpenPlan(plan);

const whatPlanAllows = ({ plan }: Change) => `The plan allows: ${listed(plan.files.map(({ path }) => path))}`;

function orWidenPlan(change: Change): string {
  return mayAmend(change)
    ? `or first add the path to ${planPathOf(change.id)} in a commit of its own`
    : 'or start again with a plan that names the path';
}

/** V4. Every commit counts: a secret that is added and removed again still lands in history. */
export function* onlyPlannedPaths(change: Change): Generator<Finding> {
  const permitted = new Map<PlanFile | undefined, Set<string>>();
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
      const where = { path, commit: commit.id, state: verbOf(touched) };
      if (paths.has(path)) {
        yield finding('path-escape', `${change.displayName} turns a planned path into a ${kind}`, where);
      } else {
        const when = commit.plan ? 'that its plan does not name' : 'before it has a plan';
        yield finding('surprise-file', `${change.displayName} changes a file ${when}`, {
          ...where,
          detail,
          hint: surpriseHint(change, commit, path),
        });
      }
    }
  }
}

function surpriseHint(change: Change, commit: CommitFacts, path: string): string {
  if (commit.id !== undefined) return `take ${path} out of that commit (amend it, or rebase), ${orWidenPlan(change)}.`;
  const undo = `git restore --source=${change.base.commit.slice(0, 12)} --staged --worktree -- ${shellWord(/^\w[^*?[\\]*$/.test(path) ? `:/${path}` : `:(top,literal)${path}`)}`;
  return `drop the edit with \`${undo}\`, ${orWidenPlan(change)}.`;
}

/** The local hooks' part of V4: work that is not in the commit shows that the agent went beyond its plan. */
export function checkoutHasNoSurprises(change: Change, { workingFiles = [] }: Pick<Facts, 'workingFiles'>): Finding[] {
  const permitted = permittedPaths(change.id, change.planFile);
  const isScratch = coveredPaths(change.contract.scratch);
  const particulars = {
    detail: whatPlanAllows(change),
    hint: `delete a new file or \`git restore\` a changed one, ${orWidenPlan(change)}.`,
  };
  return workingFiles
    .filter(({ path }) => !permitted.has(path) && !isScratch(path))
    .map((file) =>
      finding('surprise-file', `the checkout of ${change.displayName} has a file that its plan does not name`, {
        ...file,
        ...particulars,
      }),
    );
}

/** The same rule for a write that an agent is about to make. The evidence is the gate's to write. */
export function intendedWrite(change: Change, path: string): Finding[] {
  const { id, displayName } = change;
  if (path === receiptPathOf(id)) {
    return [finding('receipt-invalid', 'only the gate writes a receipt', { path })];
  }
  if (path === planPathOf(id) && !mayAmend(change)) {
    return [finding('plan-changed', `the contract does not let ${displayName} change its plan`, { path })];
  }
  const message = `the plan of ${displayName} does not name this file`;
  const hint = `leave the file alone, ${orWidenPlan(change)}.`;
  return checkoutHasNoSurprises(change, { workingFiles: [{ path, state: 'about to be written' }] }).map((found) => ({
    ...found,
    message,
    hint,
  }));
}

/** The commits that change the plan after its first version. */
export function amendments({ commits }: Change): CommitFacts[] {
  const first = commits.findIndex(({ plan }) => plan !== undefined);
  return commits.filter((commit, index) => index > first && commit.plan !== commits[index - 1]?.plan);
}

/** V5. A plan that follows the work would permit anything. */
export function* planStaysAsCommitted(change: Change): Generator<Finding> {
  const path = planPathOf(change.id);
  const changed = (message: string, commit?: string, hint?: string) =>
    finding('plan-changed', message, { path, commit, hint });
  const amending = amendments(change);
  if (amending.length === 0) return;
  if (!mayAmend(change)) {
    yield changed(`${change.displayName} changes its plan, which the contract does not allow`, amending[0]?.id);
    return;
  }

  for (const { id, touched, staged } of amending) {
    if ((staged ?? touched).some((other) => other.path !== path)) {
      yield changed(
        `${change.displayName} changes its plan together with other files`,
        id,
        'commit the plan alone, then the work.',
      );
    }
  }
  const versions = new Map(change.commits.flatMap(({ id, plan }) => (plan ? [[plan, id] as const] : [])));
  versions.delete(change.planFile);
  for (const [version, commit] of versions) {
    const { findings, plan } = checkPlan(version.document, change);
    yield* findings.map((found) => ({ ...found, commit }));
    if (findings.length > 0 || !plan || !isOpenPlan(plan) || contractNameOf(plan) !== change.contractName) {
      yield changed('an earlier version of the plan is not a valid open plan under the same contract', commit);
    }
  }
  const permitted = permittedPaths(change.id, change.planFile);
  for (const dropped of change.edits.filter((edit) => !permitted.has(edit.path))) {
    yield finding('plan-changed', 'the amended plan does not name a file that the branch changes', {
      path: dropped.path,
    });
  }
}

/** V9. The signer's word is not enough: the plan is replayed on F. */
export function filesFollowPlan({ displayName, writes, edits }: Change): Finding[] {
  const actual = byPath(edits);
  return writes
    .filter(({ path, before, after }) => (actual.get(path) ?? { after: before }).after !== after)
    .map(({ path }) =>
      finding('content-mismatch', `${displayName} has a file that is not what its plan writes`, { path }),
    );
}

/** V3 can tell this for a plan with content. An open plan is empty only once the work is said to be done. */
export function changesSomething({ displayName, plan, edits }: Change, { stage }: Facts): Finding[] {
  if (stage === 'draft' || edits.length > 0 || !isOpenPlan(plan)) return [];
  return [
    finding('empty-change', `${displayName} changes none of its planned files`, {
      hint: 'commit the work, then run `gate attest`.',
    }),
  ];
}
