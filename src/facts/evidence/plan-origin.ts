import { receiptPathOf } from '../../core/evidence/files.js';
import type { PathChange } from '../../core/generated/types.js';
import type { BranchFacts, PlanOrigin } from '../../core/judge/facts.js';
import type { FileState } from '../../core/objects/file-state.js';
import { sha256 } from '../../core/objects/ids.js';
import { looseEntries } from '../../core/plan/plan.js';
import { earlierTipsOf, isChangedSince } from '../../git/read/history.js';
import { HEADS } from '../../git/read/refs.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { readReceipt } from './files.js';

const MAX_EARLIER_TIPS = 200;

/** Looks for the plan's receipts in the branch's commits and in its reflog, since the branch can drop the present one. */
export async function planOriginOf(repository: Repository, head: Revision, { work }: BranchFacts): Promise<PlanOrigin> {
  const [id] = work?.newFolders ?? [];
  const planFile = work?.commits.at(-1)?.plan;
  const written = looseEntries(planFile?.document.value).filter(({ givesContent }) => givesContent);
  if (!work || id === undefined || !planFile || written.length === 0)
    return { signedChanges: [], changedAfterPlan: [] };

  const { objects } = repository;
  const earlierTips = await earlierTipsOf(repository, head.branch ? HEADS + head.branch : 'HEAD', MAX_EARLIER_TIPS);
  const states = new Set<FileState | undefined>();
  for (const commit of [...work.commits.flatMap((own) => own.id ?? []), ...earlierTips]) {
    states.add(await objects.stateAt((await objects.commit(commit)).tree, receiptPathOf(id)));
  }
  const signedChanges: PathChange[][] = [];
  for (const state of states) {
    const claim = state && (await readReceipt(repository, state)).value?.statement.value?.predicate;
    if (claim && claim.planSha256 === sha256(planFile.bytes)) signedChanges.push(claim.changes);
  }
  if (signedChanges.length > 0) return { signedChanges, changedAfterPlan: [] };

  // A rebase keeps the author's time.
  const planCommit = await objects.read(work.commits.find(({ plan }) => plan)?.id ?? head.commit, 'commit');
  const plannedAt = Number(/^author .* (\d+) \S+$/m.exec(planCommit.toString('latin1'))?.[1] ?? 0);
  const changedAfterPlan: string[] = [];
  for (const { path } of written.filter((entry) => work.base.states.has(entry.path))) {
    if (await isChangedSince(repository, work.base.commit, path, plannedAt)) changedAfterPlan.push(path);
  }
  return { signedChanges, changedAfterPlan };
}
