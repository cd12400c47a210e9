import { baseToRecord } from '../../changes/branches/create.js';
import { fetchIfPossible, latestTwin, pushCommandFor, takeUpBranch } from '../../changes/branches/remote.js';
import { isAtWork, readRecord } from '../../changes/branches/work-record.js';
import { attestBranch, notesOnUnsavedWork } from '../../changes/sign/attest.js';
import { signerFor } from '../../changes/sign/receipt.js';
import { type Branch, mergeTarget, rebaseOnto } from '../../changes/update/catch-up.js';
import { finishStep, leftOpen, openStepIn, runGuarded } from '../../changes/update/in-checkout.js';
import { newBaseOf } from '../../changes/update/new-base.js';
import type { ChangeResult } from '../../changes/verify/result.js';
import { branchOf, idOfBranch, isChangeId } from '../../core/evidence/files.js';
import { Refusal, type Report, refusal, report, withNotes } from '../../core/findings.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { judgeChange } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { quote } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import { hasReceiptLanded } from '../../facts/landing.js';
import { type Target, withPolicy } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { gitIn } from '../../git/process.js';
import { contains } from '../../git/read/history.js';
import { HEADS } from '../../git/read/refs.js';
import { plainBranchName, resolveRevision } from '../../git/read/revision.js';
import { branchBeingRebased, checkoutOn, listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { requireIdentity } from '../../git/write/commits.js';
import { recordBase } from '../../git/write/publish.js';
import { runningWork } from '../../system/environment.js';

type Aborted = { branch: string; commit: string; updated: false };

/** `updated` is false for a change that was up to date and signed, and after `--abort`. */
export type UpdateResult = (ChangeResult & { updated: boolean; push?: string }) | Report<Aborted>;

/** `gate update`: takes in what the remote has, catches up with the target, and signs again. */
export async function update(
  context: Context,
  name: string | undefined,
  { base, fetch = true, ...ending }: { base?: string; fetch?: boolean; continue?: boolean; abort?: boolean },
): Promise<UpdateResult> {
  const { repository } = context;
  if (runningWork())
    throw refusal('usage', '`gate update` signs, and an agent has no key', {
      hint: 'merge the target with git. gate signs when you exit.',
    });
  const unfetched =
    fetch && !ending.abort
      ? await fetchIfPossible(repository, name ?? (await repository.branches()).current ?? '')
      : [];
  return withNotes(unfetched, async (): Promise<UpdateResult> => {
    const branch = await branchNamed(repository, name, base);
    const wasOpen = await endOpenStep(repository, branch, ending);
    if (ending.abort) return aborted(repository, branch, wasOpen);
    const found = { ...((await takeUpBranch(repository, branch)) as Branch), branch };
    const { onto, isParent, rewritten } = await newBaseOf(repository, found, base);
    const target = await withPolicy(repository, onto);
    await requireIdentity(repository);
    if (isParent || base !== undefined)
      await recordBase(repository, found.branch, (await baseToRecord(repository, target, base)) ?? `${onto.branch}`);

    const notes = [...unfetched, ...(rewritten ? await rebaseOnto(repository, target, found, rewritten) : [])];
    const checkout = await checkoutOn(repository, branch);
    if (checkout) notes.push(...(await notesOnUnsavedWork(gitIn(repository.request, checkout))));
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

/** A person's branch is not gate's to merge into, or to rebase. */
async function branchNamed(
  repository: Repository,
  name: string | undefined,
  base: string | undefined,
): Promise<string> {
  const here = async () => (await repository.branches()).current ?? branchBeingRebased(repository, repository.root());
  const given = await (name === undefined ? here() : plainBranchName(repository, name));
  const isId = name !== undefined && isChangeId(name) && (await latestTwin(repository, branchOf(name)));
  const branch = isId ? branchOf(name) : given;
  const head = branch === undefined ? undefined : await latestTwin(repository, branch);
  const target = head && (await loadTarget(repository, { base, branch, head: head.commit }));
  if (branch && target && branch !== target.branch && isAgentBranch(branch, target.policy)) return branch;
  throw refusal(
    'usage',
    head ? `${branch} is no agent branch` : `there is no change ${name === undefined ? 'here' : quote(name)}`,
    {
      hint: 'name a change, as in `gate update ID`. `gate list` shows them.',
    },
  );
}

/** Says whether an earlier update had left a merge or a rebase open. */
async function endOpenStep(repository: Repository, branch: string, asked: { continue?: boolean; abort?: boolean }) {
  for (const { path, branch: current, present } of await listWorktrees(repository)) {
    if (!present || (current ?? (await branchBeingRebased(repository, path))) !== branch) continue;
    if (isAtWork(path) || readRecord(path)?.handedOver)
      throw refusal('checkout-busy', `an agent is at work on ${branch}, or its commits are yet to be fetched`, {
        hint: `wait for it, or finish with \`gate work --continue ${idOfBranch(branch)}\`.`,
      });
    const step = await openStepIn(repository, path);
    if (!step) continue;
    const hasEnded = asked.abort
      ? await runGuarded(repository, path, [step, '--abort'])
      : asked.continue && (await finishStep(repository, path, step));
    if (!hasEnded) throw await leftOpen(repository, branch, path, step);
    return true;
  }
  return false;
}

async function aborted(repository: Repository, branch: string, wasOpen: boolean): Promise<Report<Aborted>> {
  if (!wasOpen)
    throw refusal('usage', `no merge or rebase of ${branch} is open`, { hint: 'there is nothing to give up.' });
  return report(
    {},
    { branch, commit: (await resolveRevision(repository, HEADS + branch)).commit, updated: false as const },
  );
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
