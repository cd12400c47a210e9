import { loadTarget } from '../../facts/target/target.js';
import { resolveRevision } from '../../git/read/revision.js';
import { undoInterruptedUpdates } from '../../git/write/checkout-update.js';
import { attestBranch, notesOnUnsavedWork, tryBranch } from '../../steps/attest-branch.js';
import { commitLeftovers } from '../../steps/commit-leftovers.js';
import type { Context } from '../../steps/context.js';
import type { ChangeResult } from '../../steps/judging/result.js';

/** `gate attest` */
export async function attest(
  context: Context,
  { base, dryRun, commit }: { base?: string; dryRun?: boolean; commit?: boolean },
): Promise<ChangeResult> {
  const { repository } = context;
  repository.root();
  await undoInterruptedUpdates(repository);
  const committed = await resolveRevision(repository, 'HEAD');
  const target = await loadTarget(repository, { base, branch: committed.branch, head: committed.commit });
  const head = commit ? await commitLeftovers(repository, target, committed, { dryRun }) : committed;
  return (dryRun ? tryBranch : attestBranch)(context, target, head, commit ? [] : await notesOnUnsavedWork(repository));
}
