import { note, Refusal, type Report, report, withNotes } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { judgeChange } from '../../core/judge/change.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { summarise } from '../../core/judge/summary.js';
import { branchFacts } from '../../facts/branch.js';
import { planOriginOf } from '../../facts/evidence/plan-origin.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { type Revision, resolveRevision } from '../../git/read/revision.js';
import { readStatus, uncommittedFiles } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit, requireIdentity, treeWith } from '../../git/write/commits.js';
import type { Context } from '../../steps/context.js';
import { resultOfVerdict } from '../../steps/judging/result.js';
import { requireAcceptedAsSigned, signerFor, testAndSign } from '../../steps/sign-change.js';

export type AttestResult = Report<{
  id: string;
  branch?: string;
  commit: string;
  target: string;
  changes: ChangeSummary[];
}>;

/** Tests HEAD as it is committed, signs, and commits the receipt. */
export async function attest(context: Context, options: { base?: string }): Promise<AttestResult> {
  const { repository } = context;
  repository.root();
  const head = await resolveRevision(repository, 'HEAD');
  const target = await loadTarget(repository, { base: options.base, branch: head.branch, head: head.commit });
  const unsaved = uncommittedFiles(await readStatus(repository)).map((file) =>
    note('uncommitted-work', 'only what is committed is tested, and this is not', file),
  );

  const change = await withNotes(unsaved, () => finishedChange(repository, target, head));
  const signer = signerFor(target, change.contractName);
  await requireIdentity(repository);
  const unsigned = { ...change, planBytes: change.planFile.bytes, baseCommit: change.base.commit };
  const tested = await withNotes(unsaved, () => testAndSign(context, unsigned, signer));
  const tree = await treeWith(repository, (await repository.objects.commit(head.commit)).tree, [tested.receipt]);
  const message = await composeMessage(repository, target.policy.commits, change.plan.goal);
  const commit = await makeCommit(repository, tree, [head.commit], message);

  const verdict = await requireAcceptedAsSigned(context, target, { ...head, commit });
  await advanceBranch(repository, { branch: head.branch, from: head.commit, to: commit });
  return report(
    { notes: [...unsaved, ...tested.notes, ...verdict.notes] },
    { id: change.id, branch: head.branch, commit, target: target.name, changes: summarise(verdict, commit) },
  );
}

async function finishedChange(repository: Repository, target: Target, head: Revision): Promise<Change> {
  const facts = await branchFacts(repository, target, head);
  const verdict = judgeChange(facts, { name: 'test', origin: await planOriginOf(repository, head, facts) });
  if (verdict.change && verdict.findings.length === 0) return verdict.change;
  const { findings, changes } = await resultOfVerdict(repository, verdict, head.commit);
  throw new Refusal(findings, { fields: { changes } });
}
