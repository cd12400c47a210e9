import { existsSync } from 'node:fs';
import { branchOf, idOfBranch, isChangeId } from '../../core/evidence/files.js';
import { refusal } from '../../core/findings.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { quote } from '../../core/text.js';
import { loadTarget } from '../../facts/target/target.js';
import { plainBranchName, type Revision } from '../../git/read/revision.js';
import { branchBeingRebased, checkoutOn, listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { worktreeAmong } from '../../git/write/publish.js';
import { newId, restoreCheckout } from '../branches/create.js';
import { latestTwin } from '../branches/remote.js';
import { isAtWork, readRecord } from '../branches/work-record.js';
import { finishStep, leftOpen, openStepIn, requireNoOtherEdit, runGuarded } from './in-checkout.js';

export type Branch = Revision & { branch: string };

/** A person's branch is not gate's to merge into, or to rebase. */
export async function branchNamed(
  repository: Repository,
  name: string | undefined,
  base: string | undefined,
): Promise<{ branch: string; target?: string }> {
  const here = async () => (await repository.branches()).current ?? branchBeingRebased(repository, repository.root());
  const given = await (name === undefined ? here() : plainBranchName(repository, name));
  const isId = name !== undefined && isChangeId(name) && (await latestTwin(repository, branchOf(name)));
  const branch = isId ? branchOf(name) : given;
  const head = branch === undefined ? undefined : await latestTwin(repository, branch);
  const target = head && (await loadTarget(repository, { base, branch, head: head.commit }));
  if (branch && target && branch !== target.branch && isAgentBranch(branch, target.policy))
    return { branch, target: target.branch };
  throw refusal(
    'usage',
    head ? `${branch} is no agent branch` : `there is no change ${name === undefined ? 'here' : quote(name)}`,
    {
      hint: 'name a change, as in `gate update ID`. `gate list` shows them.',
    },
  );
}

/** Says whether an earlier update had left a merge or a rebase open. */
export async function endOpenStep(
  repository: Repository,
  branch: string,
  asked: { continue?: boolean; abort?: boolean },
) {
  for (const { path, branch: current, present } of await listWorktrees(repository)) {
    if (!present || (current ?? (await branchBeingRebased(repository, path))) !== branch) continue;
    if (isAtWork(path) || readRecord(path)?.handedOver)
      throw refusal('checkout-busy', `an agent is at work on ${branch}, or its commits are yet to be fetched`, {
        hint: `wait for it, or finish with \`gate work --continue ${idOfBranch(branch)}\`.`,
      });
    const step = await openStepIn(repository, path);
    if (!step) continue;
    if (step === 'rebase' && (asked.abort || asked.continue)) await requireNoOtherEdit(repository, path, !asked.abort);
    const hasEnded = asked.abort
      ? await runGuarded(repository, path, [step, '--abort'])
      : asked.continue && (await finishStep(repository, path, step));
    if (!hasEnded) throw await leftOpen(repository, branch, path, step);
    return true;
  }
  return false;
}

export async function checkoutOf(repository: Repository, { branch, commit }: Branch) {
  const present = await checkoutOn(repository, branch);
  if (present) return { checkout: present, isNew: false };
  const id = isChangeId(idOfBranch(branch)) ? idOfBranch(branch) : newId(branch);
  const checkout = worktreeAmong(await listWorktrees(repository), repository, id);
  if (existsSync(checkout))
    throw refusal('checkout-busy', `the worktree ${checkout} is no longer on ${branch}`, {
      hint: 'switch back to it there.',
    });
  await restoreCheckout(repository, checkout, branch, commit);
  return { checkout, isNew: true };
}
