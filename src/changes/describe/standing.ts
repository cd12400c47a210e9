import { idOfBranch, isChangeId, planPathOf } from '../../core/evidence/files.js';
import { judgeChange } from '../../core/judge/change.js';
import { branchFacts } from '../../facts/branch.js';
import { evidenceEdits } from '../../facts/evidence/events.js';
import { hasReceiptLanded, landingOfBranch } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import { twinsOf } from '../../facts/target/target.js';
import { changeSettingOf } from '../../git/read/refs.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

/** How a branch stands that the target does not contain. A squash may have landed it all the same. */
export async function standingOf(repository: Repository, target: Target, head: Revision) {
  const facts = await branchFacts(repository, target, head);
  const alone = judgeChange(facts, { name: 'show', landing: 'landed' });
  const isSquashed =
    alone.change !== null && alone.status !== 'refused' && (await hasReceiptLanded(repository, target, alone.change));
  if (isSquashed || !alone.signed) return { verdict: alone, isSquashed };
  const landing = await landingOfBranch(repository, target, head, facts);
  return { verdict: judgeChange(facts, { name: 'show', landing }), isSquashed };
}

/**
 * The id of the change that an agent branch has brought, once the target contains it. A new, empty branch is
 * contained too, and may even point at another change's last commit, so the commit alone does not tell.
 */
export async function landedChangeOf(
  repository: Repository,
  { branch = '', commit }: Revision,
): Promise<string | undefined> {
  const { objects } = repository;
  const node = await objects.commit(commit);
  const own = (await repository.setting(changeSettingOf(branch))) ?? idOfBranch(branch);
  if (isChangeId(own) && (await objects.stateAt(node.tree, planPathOf(own)))) return own;
  // A branch that was made elsewhere has no record here.
  if ((await twinsOf(repository, branch)).remote?.commit !== commit) return undefined;
  return (await evidenceEdits(repository, [node])).find(({ action }) => action !== 'deleted')?.id;
}
