import { receiptPathOf } from '../core/evidence/files.js';
import type { BranchFacts, LandingFacts } from '../core/judge/facts.js';
import type { Change } from '../core/judge/rules/plan.js';
import { idOf } from '../core/objects/file-state.js';
import { git } from '../git/process.js';
import { commitsTouching } from '../git/read/history.js';
import type { AutomaticMerge } from '../git/read/merge-tree.js';
import { automaticMerges } from '../git/read/merge-tree.js';
import type { Revision } from '../git/read/revision.js';
import type { Repository } from '../git/repository.js';
import { evidenceEdits } from './evidence/events.js';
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
  const [merge = { conflicts: [] }] = behind
    ? await automaticMerges(repository, [[target.commit, head]])
    : [{ tree: (await repository.objects.commit(head)).tree, conflicts: [] }];
  return landingAfter(repository, target, merge, behind);
}

/** The same for many branches, with one merge process for them all. */
export async function landingsOf(repository: Repository, target: Target, heads: string[]): Promise<LandingFacts[]> {
  const merges = await automaticMerges(
    repository,
    heads.map((head) => [target.commit, head]),
  );
  return Promise.all(merges.map((merge) => landingAfter(repository, target, merge, true)));
}

async function landingAfter(
  { differ }: Repository,
  target: Target,
  { tree, conflicts }: AutomaticMerge,
  behind: boolean,
): Promise<LandingFacts> {
  if (tree === undefined) return { behind, conflicts, merged: null };
  return { behind, conflicts, merged: { tree, changes: await differ.between(target.tree, tree) } };
}

export const isReceiptOnTarget = async ({ objects }: Repository, target: Target, { id, changes }: Change) =>
  (await objects.stateAt(target.tree, receiptPathOf(id))) === (stateAfter(changes, receiptPathOf(id)) ?? null);

/** Whether a squash has landed this very receipt. The id would not do: it may be reused, or the branch may have grown. */
export async function hasReceiptLanded(repository: Repository, target: Target, change: Change): Promise<boolean> {
  return (await landedAmong(repository, target, [change])).length > 0;
}

/** Their folders may have been deleted from the target by now, so its history is searched, once for all of them. */
export async function landedAmong(repository: Repository, target: Target, changes: Change[]): Promise<Change[]> {
  if (changes.length === 0) return [];
  const { objects } = repository;
  const oldest = await git(repository, ['merge-base', '--octopus', ...new Set(changes.map(({ base }) => base.commit))]);
  const commits = await commitsTouching(
    repository,
    oldest,
    target.commit,
    changes.map(({ id }) => receiptPathOf(id)),
  );
  const edits = await evidenceEdits(repository, await Promise.all(commits.map((commit) => objects.commit(commit))));
  const written = new Set(edits.map(({ id, blob }) => `${id} ${blob}`));
  return changes.filter(({ id, changes: own }) =>
    written.has(`${id} ${idOf(stateAfter(own, receiptPathOf(id)) ?? '')}`),
  );
}
