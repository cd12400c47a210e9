import { baseToRecord } from '../../changes/branches/create.js';
import { fetchIfPossible, latestTwin, pushCommandFor, takeUpBranch } from '../../changes/branches/remote.js';
import { isAtWork, readRecord } from '../../changes/branches/work-record.js';
import { attestBranch } from '../../changes/sign/attest.js';
import { signerFor } from '../../changes/sign/receipt.js';
import { type Branch, mergeTarget, rebaseOnto } from '../../changes/update/catch-up.js';
import { leftOpen, openStepIn } from '../../changes/update/in-checkout.js';
import { newBaseOf } from '../../changes/update/new-base.js';
import type { ChangeResult } from '../../changes/verify/result.js';
import { branchOf, idOfBranch, isChangeId } from '../../core/evidence/files.js';
import { Refusal, refusal, report, withNotes } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { quote } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import { hasReceiptLanded } from '../../facts/landing.js';
import { type Target, withPolicy } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import { contains } from '../../git/read/history.js';
import { HEADS } from '../../git/read/refs.js';
import { plainBranchName, resolveRevision } from '../../git/read/revision.js';
import { branchBeingRebased, listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { requireIdentity } from '../../git/write/commits.js';
import { recordBase } from '../../git/write/publish.js';
import { runningWork } from '../../system/environment.js';

/** `updated` is false for a change that was up to date and signed. */
export type UpdateResult = ChangeResult & { updated: boolean; push?: string };

/** `gate update`: takes in what the remote has, catches up with the target, and signs again. */
export async function update(
  context: Context,
  name: string | undefined,
  { base, fetch = true }: { base?: string; fetch?: boolean },
): Promise<UpdateResult> {
  const { repository } = context;
  if (runningWork())
    throw refusal('usage', '`gate update` signs, and an agent has no key', {
      hint: 'merge the target with git. gate signs when you exit.',
    });
  const unfetched = fetch ? await fetchIfPossible(repository, name ?? (await repository.branches()).current ?? '') : [];
  return withNotes(unfetched, async () => {
    const found = await branchToUpdate(repository, name);
    const { onto, isParent, rewritten } = await newBaseOf(repository, found, base);
    const target = await withPolicy(repository, onto);
    await requireIdentity(repository);
    if (isParent || base !== undefined)
      await recordBase(repository, found.branch, (await baseToRecord(repository, target, base)) ?? `${onto.branch}`);

    const notes = [...unfetched, ...(rewritten ? await rebaseOnto(repository, target, found, rewritten) : [])];
    const tip = async () => ({ ...found, commit: (await resolveRevision(repository, HEADS + found.branch)).commit });
    const result = await withNotes(notes.slice(unfetched.length), async () => {
      const head = await tip();
      const { verdict, change } = await unlandedChange(repository, target, head);
      const isBehind = change.base.commit !== target.commit;
      if (!isBehind && verdict.findings.length === 0) {
        const fields = { id: change.id, branch: head.branch, commit: head.commit, target: target.name };
        return report(verdict, {
          ...fields,
          changes: summarise(verdict, head.commit),
          updated: head.commit !== found.commit,
        });
      }
      signerFor(target, change.contractName);
      if (isBehind) await mergeTarget(context, target, head, change);
      return { ...(await attestBranch(context, target, await tip())), updated: true };
    });
    return {
      ...result,
      notes: [...notes, ...result.notes],
      push: await pushCommandFor(repository, found.branch, result.commit),
    };
  });
}

async function branchToUpdate(repository: Repository, name: string | undefined): Promise<Branch> {
  const given = name === undefined ? (await repository.branches()).current : await plainBranchName(repository, name);
  if (given === undefined)
    throw refusal('usage', 'this checkout is on no branch', { hint: 'name the change: `gate update ID`.' });
  const isId = name !== undefined && isChangeId(given) && (await latestTwin(repository, branchOf(given)));
  const branch = isId ? branchOf(given) : given;
  for (const { path, branch: current, present } of await listWorktrees(repository)) {
    if (!present || (current ?? (await branchBeingRebased(repository, path))) !== branch) continue;
    if (isAtWork(path) || readRecord(path)?.handedOver)
      throw refusal('checkout-busy', `an agent is at work on ${branch}, or its commits are yet to be fetched`, {
        hint: `wait for it, or finish with \`gate work --continue ${idOfBranch(branch)}\`.`,
      });
    const step = await openStepIn(repository, path);
    if (step) throw await leftOpen(repository, branch, path, step);
  }
  const head = await takeUpBranch(repository, branch);
  if (!head) throw refusal('usage', `there is no change ${quote(name)}`, { hint: '`gate list` shows them.' });
  return { ...head, branch };
}

async function unlandedChange(repository: Repository, target: Target, head: Branch) {
  const verdict = judgeChange(await branchFacts(repository, target, head), { name: 'push', workingFiles: [] });
  const { change } = verdict;
  if (
    (await contains(repository, target.commit, head.commit)) ||
    (change && verdict.signed && (await hasReceiptLanded(repository, target, change)))
  )
    throw refusal('empty-change', `${head.name} has nothing that ${target.name} lacks`, {
      hint: 'name a change that is still open. `gate list --prune` removes what has landed.',
    });
  if (!change) throw new Refusal(verdict.findings, { fields: { target: target.name } });
  return { verdict, change };
}
