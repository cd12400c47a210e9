import { planPathOf } from '../../evidence/files.js';
import { type Finding, finding } from '../../findings.js';
import { checkPlan, contractNameOf, isOpenPlan } from '../../plan/plan.js';
import type { CommitFacts } from '../facts.js';
import { mayAmend, permittedPaths } from './files.js';
import type { Change } from './plan.js';

/** The commits that change the plan after its first version. */
export function amendments({ commits }: Change): CommitFacts[] {
  const first = commits.findIndex(({ plan }) => plan !== null);
  return commits.filter((commit, index) => index > first && commit.plan !== commits[index - 1]?.plan);
}

/**
 * The plan stays as first committed: one that follows the work would permit anything. Under `amendable` it may
 * change in a commit of its own, if every version is valid and the last one names every changed path.
 */
export function* planStaysAsCommitted(change: Change): Generator<Finding> {
  const path = planPathOf(change.id);
  const changed = (message: string, commit: string | null, hint?: string) =>
    finding('plan-changed', message, { path, commit: commit ?? undefined, hint });
  const amending = amendments(change);
  if (!amending[0]) return;
  if (!mayAmend(change)) {
    yield changed(`${change.displayName} changes its plan, which the contract does not allow`, amending[0].id);
    return;
  }

  for (const { id } of amending.filter(({ added }) => added.some((other) => other.path !== path))) {
    const hint = 'commit the plan alone, then the work.';
    yield changed(`${change.displayName} changes its plan together with other files`, id, hint);
  }
  const versions = new Map(change.commits.flatMap(({ id, plan }) => (plan ? [[plan, id] as const] : [])));
  versions.delete(change.planFile);
  for (const [version, commit] of versions) {
    const { findings, plan } = checkPlan(version.document, change);
    yield* findings.map((found) => ({ ...found, commit: commit ?? undefined }));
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
