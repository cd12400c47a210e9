import { existsSync } from 'node:fs';
import planSchema from '../../schemas/plan.schema.json' with { type: 'json' };
import {
  baseToRecord,
  createChangeBranch,
  newId,
  requireFreeName,
  restoreCheckout,
} from '../changes/branches/create.js';
import { fetchIfPossible, takeUpBranch } from '../changes/branches/remote.js';
import type { WorkRecord } from '../changes/branches/work-record.js';
import { isAtWork, readRecord, writeRecord } from '../changes/branches/work-record.js';
import { prepareCheckout, prepareCheckoutOrUndo } from '../changes/branches/worktree-dependencies.js';
import type { StartOptions } from '../changes/open.js';
import { openChange } from '../changes/open.js';
import { signerFor } from '../changes/sign/receipt.js';
import { leftOpen, openStepIn } from '../changes/update/in-checkout.js';
import { branchOf, idOfBranch, isChangeId } from '../core/evidence/files.js';
import type { Note } from '../core/findings.js';
import { expectedFindings, Refusal, refusal } from '../core/findings.js';
import { judgeChange } from '../core/judge/change.js';
import type { Change } from '../core/judge/rules/plan.js';
import type { SignedReceipt } from '../core/judge/rules/receipt.js';
import { disagreements } from '../core/objects/file-state.js';
import { chosenContract, DEFAULT_CONTRACT } from '../core/policy/policy.js';
import { quote } from '../core/text.js';
import { branchFacts } from '../facts/branch.js';
import type { Target } from '../facts/target/policy.js';
import { notesOnRenamedTarget } from '../facts/target/renamed.js';
import { loadTarget } from '../facts/target/target.js';
import type { Context } from '../git/context.js';
import { HEADS } from '../git/read/refs.js';
import { plainBranchName } from '../git/read/revision.js';
import { listWorktrees, requireLinked } from '../git/read/worktrees.js';
import type { Repository } from '../git/repository.js';
import { requireIdentity } from '../git/write/commits.js';
import { worktreeAmong, worktreePathFor } from '../git/write/publish.js';

export interface OpenWork {
  id: string;
  branch: string;
  checkout: string;
  target: Target;
  record: WorkRecord;
  /** Says whether the agent gets a sandbox. */
  contractName: string;
  /** Its checkout had gone, and is new. */
  isRestored?: boolean;
  notes: readonly Note[];
}

export type NewWork = Omit<StartOptions, 'file' | 'here' | 'switch'> & { file?: string[] };

/** A branch and a checkout, with the plan if the user has named the files. */
export async function openNewWork(context: Context, goal: string, options: NewWork): Promise<OpenWork> {
  const { repository } = context;
  const target = await loadTarget(repository, options);
  const contractName = options.contract ?? target.policy.startContract ?? DEFAULT_CONTRACT;
  const { minLength: min, maxLength: max } = planSchema.properties.goal;
  if ([...goal].length < min || [...goal].length > max)
    throw refusal('plan-invalid', `a goal has ${min} to ${max} characters`, {
      hint: 'say it in one sentence, and give the details in the prompt.',
    });
  // An hour of an agent's work should not end in a missing key.
  signerFor(target, contractName);
  const { id, branch, notes } = options.file
    ? await openChange(context, goal, { ...options, file: options.file })
    : await openWithoutPlan(context, target, goal, { ...options, contractName });
  const checkout = worktreePathFor(repository, id);
  const record = { goal, contract: options.contract };
  writeRecord(checkout, record);
  return { id, branch, checkout, target, record, contractName, notes };
}

async function openWithoutPlan(
  context: Context,
  target: Target,
  goal: string,
  options: NewWork & { contractName: string },
) {
  const { repository } = context;
  if (options.test !== undefined || options.message !== undefined)
    throw refusal('usage', '--test and --message belong to a plan, so they need --file');
  const id = options.name ?? newId(goal);
  await requireFreeName(repository, target, id);
  await requireIdentity(repository);
  const base = await baseToRecord(repository, target, options.base);
  const created = await createChangeBranch(repository, { id, commit: target.commit, base, keep: true });
  return {
    ...created,
    notes: [
      ...(await notesOnRenamedTarget(repository, target, options.base)),
      ...created.notes,
      ...(await prepareCheckoutOrUndo(context, id, chosenContract(target.policy, options.contractName))),
    ],
  };
}

/** Any change on a branch of gate's, however it began. One whose checkout has gone gets a new one. */
export async function reopenWork(context: Context, name: string): Promise<OpenWork> {
  const { repository } = context;
  const id = idOfBranch(await plainBranchName(repository, name));
  const branch = branchOf(id);
  const unknown = () => refusal('usage', `there is no change ${quote(name)}`, { hint: '`gate list` shows them.' });
  if (!isChangeId(id)) throw unknown();
  const worktrees = await listWorktrees(repository);
  const checkout = worktreeAmong(worktrees, repository, id);
  requireLinked(checkout);
  const step = await openStepIn(repository, checkout);
  // An agent in the sandbox has a git folder of its own, which would know nothing of it.
  if (step) throw await leftOpen(repository, branch, checkout, step);
  const ofRemote = await takeInRemote(repository, branch, checkout);
  const commit = (await repository.branches()).commits.get(HEADS + branch);
  if (commit === undefined) throw new Refusal(unknown().findings, { notes: ofRemote });
  const target = await loadTarget(repository, { branch, head: commit });
  const { change, signed } = judgeChange(await branchFacts(repository, target, { name: branch, commit }), {
    name: 'start',
  });
  const record: WorkRecord = readRecord(checkout) ?? {
    goal: change?.plan.goal ?? id,
    hasOtherWork: existsSync(checkout) || !isAllUnderWork(change, signed),
  };
  const contractName = record.contract ?? change?.contractName ?? target.policy.startContract ?? DEFAULT_CONTRACT;
  signerFor(target, contractName);

  const elsewhere = worktrees.find((other) => other.branch === branch && other.present && other.path !== checkout);
  if (elsewhere)
    throw refusal('checkout-busy', `${branch} is checked out in ${elsewhere.path}`, {
      hint: 'switch to another branch there.',
    });
  const isNew = !existsSync(checkout);
  if (isNew) await restoreCheckout(repository, checkout, branch, commit);
  const notes = isNew ? await prepareCheckout(context, checkout, chosenContract(target.policy, contractName)) : [];
  return { id, branch, checkout, target, record, contractName, isRestored: isNew, notes: [...ofRemote, ...notes] };
}

/** Whether the branch has no edits but those that a receipt says were made under `gate work`. */
function isAllUnderWork(change: Change | null, signed: SignedReceipt | null): boolean {
  const claim = signed?.statement.predicate;
  return change !== null && disagreements(claim?.agentSandbox ? claim.changes : [], change.edits).length === 0;
}

/** What a teammate or a reviewer has pushed. Work that only this checkout has comes first, so an obstacle is a note. */
async function takeInRemote(repository: Repository, branch: string, checkout: string): Promise<readonly Note[]> {
  if (isAtWork(checkout) || readRecord(checkout)?.handedOver) return [];
  const notes = await fetchIfPossible(repository, branch);
  const [before, record] = [(await repository.branches()).commits.get(HEADS + branch), readRecord(checkout)];
  try {
    const latest = await takeUpBranch(repository, branch);
    if (record && latest?.commit !== before) writeRecord(checkout, { ...record, hasOtherWork: true });
    return notes;
  } catch (error) {
    return expectedFindings(error, ['branch-moved', 'checkout-busy']);
  }
}
