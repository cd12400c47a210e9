import { receiptPathOf } from '../../core/evidence/files.js';
import { type Judgement, judge, statusOf } from '../../core/judge/change.js';
import type { Facts } from '../../core/judge/facts.js';
import { branchFacts, factsForMerge } from '../../facts/branch.js';
import type { Target } from '../../facts/target/policy.js';
import { stateAfter } from '../../facts/work.js';
import { commitsTouching } from '../../git/read/history.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

/** V1 to V11 for a branch, with what the caller knows besides. */
export async function judgeBranch(
  repository: Repository,
  target: Target,
  head: Revision,
  more: Partial<Facts> = {},
): Promise<Judgement> {
  return judge({ ...(await branchFacts(repository, target, head)), ...more }, target.policy);
}

/** V1 to V12, as `verify` has it. V12 is left out for a change that a squash has landed: it would meet its own edits. */
export async function standingOf(repository: Repository, target: Target, head: Revision) {
  const facts = await factsForMerge(repository, target, head);
  const alone = judge({ ...facts, landing: undefined }, target.policy);
  const isSquashed = await hasReceiptLanded(repository, target, alone);
  return { judgement: isSquashed ? alone : judge(facts, target.policy), isSquashed };
}

/** The id alone would not do: someone else may have used it, or the branch may have grown since. */
async function hasReceiptLanded(repository: Repository, target: Target, judgement: Judgement): Promise<boolean> {
  const { change } = judgement;
  if (!change || statusOf(judgement) === 'refused') return false;
  const path = receiptPathOf(change.id);
  // Its folder may have been deleted from the target by now.
  for (const commit of await commitsTouching(repository, change.base.commit, target.commit, path)) {
    const { tree } = await repository.objects.commit(commit);
    if ((await repository.objects.stateAt(tree, path)) === stateAfter(change.changes, path)) return true;
  }
  return false;
}
