import type { Note } from '../../core/findings.js';
import { note, Refusal, report, withNotes } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import type { Change } from '../../core/judge/rules/plan.js';
import type { SignedReceipt } from '../../core/judge/rules/receipt.js';
import { summarise } from '../../core/judge/summary.js';
import { disagreements, inWords } from '../../core/objects/file-state.js';
import { branchFacts } from '../../facts/branch.js';
import { planOriginOf } from '../../facts/evidence/plan-origin.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import type { GitLocation } from '../../git/process.js';
import type { Revision } from '../../git/read/revision.js';
import { readStatus, uncommittedFiles } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit, requireIdentity, treeWith } from '../../git/write/commits.js';
import { runningWork } from '../../system/environment.js';
import { runTests } from '../../testing/run-tests.js';
import { testJobOf } from '../test-job.js';
import type { ChangeResult } from '../verify/result.js';
import { resultOfVerdict } from '../verify/result.js';
import { requireAcceptedAsSigned, signerFor, testAndSign } from './receipt.js';

/** Tests a commit, signs, and commits the receipt on top. */
export async function attestBranch(
  context: Context,
  target: Target,
  head: Revision,
  { unsaved = [], agentSandbox }: { unsaved?: Note[]; agentSandbox?: boolean } = {},
): Promise<ChangeResult> {
  const { repository } = context;
  const { change, signed } = await withNotes(unsaved, () => finishedChange(repository, target, head));
  const signer = signerFor(target, change.contractName);
  await requireIdentity(repository);
  const unsigned = {
    ...change,
    planBytes: change.planFile.bytes,
    baseCommit: change.base.commit,
    agentSandbox: agentSandboxOf(change, signed, agentSandbox),
  };
  const tested = await withNotes(unsaved, () => testAndSign(context, target, unsigned, signer));
  const tree = await treeWith(repository, (await repository.objects.commit(head.commit)).tree, [tested.receipt]);
  const message = await composeMessage(repository, target.policy.commits, `Receipt: ${change.plan.goal}`);
  const commit = await makeCommit(repository, tree, [head.commit], message);

  const verdict = await requireAcceptedAsSigned(context, target, { ...head, commit });
  await advanceBranch(repository, { branch: head.branch, from: head.commit, to: commit });
  return report(
    { notes: [...unsaved, ...tested.notes, ...verdict.notes] },
    { id: change.id, branch: head.branch, commit, target: target.name, changes: summarise(verdict, commit) },
  );
}

/** An agent that once had the key in reach may have it still. Of edits that were made outside `gate work`, nothing is known. */
function agentSandboxOf({ edits }: Change, signed: SignedReceipt | null, ofThisWork: boolean | undefined) {
  const earlier = signed?.statement.predicate;
  if (earlier?.agentSandbox === false || ofThisWork === false) return false;
  if (earlier && !earlier.agentSandbox) return undefined;
  return (
    ofThisWork ?? (earlier && disagreements(earlier.changes, edits).length === 0 ? earlier.agentSandbox : undefined)
  );
}

/** The same runs and the same report, with no key and no receipt. */
export async function tryBranch(
  context: Context,
  target: Target,
  head: Revision,
  { unsaved }: { unsaved: Note[] },
): Promise<ChangeResult> {
  const { repository } = context;
  const { change, facts } = await withNotes(unsaved, () => finishedChange(repository, target, head));
  const job = testJobOf({ ...change, baseCommit: change.base.commit }, target, 'receipt');
  const session = await withNotes(unsaved, () =>
    runTests(repository, job, { isSandboxed: runningWork()?.isSandboxed }),
  );
  const verdict = judgeChange(facts, { name: 'dry-run', rerun: [session] });
  const changes = summarise(verdict, head.commit);
  return report(
    { findings: verdict.findings, notes: [...unsaved, ...verdict.notes] },
    { id: change.id, branch: head.branch, commit: head.commit, target: target.name, changes },
  );
}

export async function notesOnUnsavedWork(checkout: GitLocation): Promise<Note[]> {
  return uncommittedFiles(await readStatus(checkout)).map((file) =>
    note('uncommitted-work', 'only what is committed is tested, and this is not', inWords(file)),
  );
}

async function finishedChange(repository: Repository, target: Target, head: Revision) {
  const facts = await branchFacts(repository, target, head);
  const verdict = judgeChange(facts, { name: 'test', origin: await planOriginOf(repository, head, facts) });
  if (verdict.change && verdict.findings.length === 0) return { change: verdict.change, signed: verdict.signed, facts };
  const { findings, changes } = await resultOfVerdict(repository, verdict, head.commit);
  throw new Refusal(findings, { fields: { changes } });
}
