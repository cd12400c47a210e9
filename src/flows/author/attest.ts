import { attestBranch, notesOnUnsavedWork, tryBranch } from '../../changes/sign/attest.js';
import { commitLeftovers } from '../../changes/sign/commit-leftovers.js';
import type { ChangeResult } from '../../changes/verify/result.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { resolveRevision } from '../../git/read/revision.js';
import { undoInterruptedUpdates } from '../../git/write/checkout-update.js';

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
  const unsaved = commit ? [] : await notesOnUnsavedWork(repository);
  return (dryRun ? tryBranch : attestBranch)(context, target, head, { unsaved });
}
