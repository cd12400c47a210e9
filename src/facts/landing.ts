import { receiptPathOf } from '../core/evidence/files.js';
import type { BranchFacts, LandingFacts } from '../core/judge/facts.js';
import type { Change } from '../core/judge/rules/plan.js';
import { commitsTouching } from '../git/read/history.js';
import { automaticMerges } from '../git/read/merge-tree.js';
import type { Revision } from '../git/read/revision.js';
import type { Repository } from '../git/repository.js';
import type { Target } from './target/policy.js';
import { stateAfter } from './work.js';

/** What a merge of the branch would put on the target. A history that can't be judged is not merged at all. */
export async function landingOfBranch(
  repository: Repository,
  target: Target,
  head: Revision,
  { work }: BranchFacts,
): Promise<LandingFacts> {
  if (!work) return { behind: true, conflicts: [], merged: null };
  return landingOf(repository, target, head.commit, work.base.commit !== target.commit);
}

export async function landingOf(
  repository: Repository,
  target: Target,
  head: string,
  behind: boolean,
): Promise<LandingFacts> {
  const [{ tree, conflicts } = { conflicts: [] }] = behind
    ? await automaticMerges(repository, [[target.commit, head]])
    : [{ tree: (await repository.objects.commit(head)).tree, conflicts: [] }];
  if (tree === undefined) return { behind, conflicts, merged: null };
  return { behind, conflicts, merged: { tree, changes: await repository.differ.between(target.tree, tree) } };
}

/** Whether a squash has landed this very receipt. The id would not do: it may be reused, or the branch may have grown. */
export async function hasReceiptLanded(repository: Repository, target: Target, { id, base, changes }: Change) {
  const path = receiptPathOf(id);
  // Its folder may have been deleted from the target by now.
  for (const commit of await commitsTouching(repository, base.commit, target.commit, path)) {
    const { tree } = await repository.objects.commit(commit);
    if ((await repository.objects.stateAt(tree, path)) === stateAfter(changes, path)) return true;
  }
  return false;
}
