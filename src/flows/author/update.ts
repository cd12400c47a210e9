import { baseToRecord } from '../../changes/branches/create.js';
import { fetchIfPossible, pushCommandFor, takeUpBranch } from '../../changes/branches/remote.js';
import { attestBranch, notesOnUnsavedWork } from '../../changes/sign/attest.js';
import { signerFor } from '../../changes/sign/receipt.js';
import { type Branch, branchNamed, endOpenStep } from '../../changes/update/branch.js';
import { mergeTarget } from '../../changes/update/merge.js';
import { newBaseOf } from '../../changes/update/new-base.js';
import { rebaseOnto } from '../../changes/update/rebase.js';
import type { ChangeResult } from '../../changes/verify/result.js';
import { type Note, Refusal, type Report, refusal, report, withNotes } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { branchFacts } from '../../facts/branch.js';
import { hasReceiptLanded } from '../../facts/landing.js';
import { type Target, withPolicy } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import { gitIn } from '../../git/process.js';
import { contains } from '../../git/read/history.js';
import { HEADS } from '../../git/read/refs.js';
import { resolveRevision } from '../../git/read/revision.js';
import { checkoutOn } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { requireIdentity } from '../../git/write/commits.js';
import { recordBase } from '../../git/write/publish.js';
import { runningWork } from '../../system/environment.js';

export interface UpdateOptions {
  base?: string;
  fetch?: boolean;
  continue?: boolean;
  abort?: boolean;
}

/** `updated` is false for a change that was up to date and signed, and after `--abort`. */
export type UpdateResult =
  (ChangeResult & { updated: boolean; push?: string }) | Report<{ branch: string; commit: string; updated: false }>;

/** `gate update`: takes in what the remote has, catches up with the target, and signs again. */
export async function update(
  context: Context,
  name: string | undefined,
  options: UpdateOptions,
): Promise<UpdateResult> {
  const { request, repository } = context;
  const { base, fetch = true, abort } = options;
  if (runningWork())
    throw refusal('usage', '`gate update` signs, and an agent has no key', {
      hint: 'merge the target with git. gate signs when you exit.',
    });
  const { current = '' } = await repository.branches();
  // It grows, so that a refusal has them too.
  const notes: Note[] = [];
  return withNotes(notes, async (): Promise<UpdateResult> => {
    const fetched = new Set<string>();
    const fetchFor = async (branch = '') =>
      fetch && !abort && notes.push(...(await fetchIfPossible(repository, branch, fetched)));
    // The change may be known only on a remote, and it may be on a fork while its target is not.
    await fetchFor(name ?? current);
    const { branch, target: targetBranch } = await branchNamed(repository, name, base);
    for (const known of [branch, targetBranch]) await fetchFor(known);
    const wasOpen = await endOpenStep(repository, branch, options);
    if (abort && !wasOpen)
      throw refusal('usage', `no merge or rebase of ${branch} is open`, { hint: 'there is nothing to give up.' });
    if (abort) return report({}, { branch, commit: (await tipOf(repository, branch)).commit, updated: false as const });

    await takeUpBranch(repository, branch);
    const before = await tipOf(repository, branch);
    const { onto, rewritten } = await newBaseOf(repository, before, base);
    const target = await withPolicy(repository, onto);
    await requireIdentity(repository);
    const given = base === undefined ? undefined : await baseToRecord(repository, target, base);
    if (given) await recordBase(repository, branch, given);
    if (rewritten) notes.push(...(await rebaseOnto(repository, target, before, rewritten)));
    const checkout = await checkoutOn(repository, branch);
    if (checkout) notes.push(...(await notesOnUnsavedWork(gitIn(request, checkout))));

    const result = await mergeAndSign(context, target, await tipOf(repository, branch));
    const push = await pushCommandFor(repository, branch, result.commit);
    return { ...result, notes: [...notes, ...result.notes], updated: result.commit !== before.commit, push };
  });
}

async function tipOf(repository: Repository, branch: string): Promise<Branch> {
  return { name: branch, branch, commit: (await resolveRevision(repository, HEADS + branch)).commit };
}

/** Does neither where there is no need. */
async function mergeAndSign(context: Context, target: Target, head: Branch): Promise<ChangeResult> {
  const { repository } = context;
  const { branch, commit } = head;
  const verdict = judgeChange(await branchFacts(repository, target, head), { name: 'push', workingFiles: [] });
  const { change } = verdict;
  const isSquashed = change && verdict.signed && (await hasReceiptLanded(repository, target, change));
  if (isSquashed || (await contains(repository, target.commit, commit)))
    throw refusal('empty-change', `${branch} has nothing that ${target.name} lacks`, {
      hint: 'name a change that is still open. `gate list --prune` removes what has landed.',
    });
  if (!change) throw new Refusal(verdict.findings, { fields: { target: target.name } });
  const isBehind = change.base.commit !== target.commit;
  if (!isBehind && verdict.findings.length === 0)
    return report(verdict, { id: change.id, branch, commit, target: target.name, changes: summarise(verdict, commit) });
  signerFor(target, change.contractName);
  if (isBehind) await mergeTarget(context, target, head, change);
  return attestBranch(context, target, await tipOf(repository, branch));
}
