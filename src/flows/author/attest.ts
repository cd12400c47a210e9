import { expectedFindings, note, type Report, refusal, refuseIfAny, report, withNotes } from '../../core/findings.js';
import { sha256 } from '../../core/git/objects.js';
import { overwrittenSinceSigning } from '../../core/judge/rules/signing.js';
import { summarise } from '../../core/judge/summary.js';
import { shortId } from '../../core/text.js';
import { POLICY_CODES, type Target, withPolicy } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { type Revision, resolveRevision } from '../../git/read/revision.js';
import { readStatus, uncommittedFiles } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { makeCommit, requireIdentity, treeWith } from '../../git/write/commits.js';
import type { Context } from '../../steps/context.js';
import { reportOf } from '../../steps/judging/result.js';
import { judgeBranch } from '../../steps/judging/standing.js';
import { signingKeyFor, storeReceipt, test } from '../../steps/sign-change.js';
import { stopIfInterrupted } from '../../system/request.js';

/** Tests HEAD as it is committed, signs, and commits the receipt. */
export async function attest(context: Context, options: { base?: string }): Promise<Report> {
  const { repository } = context;
  repository.root();
  const head = await resolveRevision(repository, 'HEAD');
  const target = await loadTarget(repository, { base: options.base, branch: head.branch, head: head.commit });
  const unsaved = uncommittedFiles(await readStatus(repository)).map((file) =>
    note('uncommitted-work', 'only what is committed is tested, and this is not', file),
  );

  const unsigned = await judgeBranch(repository, target, head, { stage: 'unsigned' });
  const { change } = unsigned;
  if (!change || unsigned.findings.length > 0)
    return reportOf(repository, { ...unsigned, notes: unsaved }, head.commit);
  refuseIfAny(overwrittenSinceSigning(change));
  const { id, contract, contractName, plan, planFile, edits } = change;
  const key = signingKeyFor(target, contractName);
  await requireIdentity(repository);

  const baseCommit = change.base.commit;
  const tested = await test(context, {
    contract,
    baseCommit,
    edits,
    testCommand: plan.test_command,
    failFirst: contract.failFirst,
  }).catch((error: unknown) => {
    throw withNotes(error, unsaved);
  });
  const claim = { id, contract: contractName, planSha256: sha256(planFile.bytes), baseCommit, changes: edits };
  const receipt = await storeReceipt(repository, claim, tested, key);
  const tree = await treeWith(repository, (await repository.objects.commit(head.commit)).tree, [receipt]);
  const commit = await makeCommit(repository, tree, [head.commit], plan.goal);

  const signed = await judgeBranch(repository, target, { ...head, commit });
  refuseIfAny(signed.findings);
  await requireAuditable(repository, target, { ...head, commit }, baseCommit);
  await stopIfInterrupted();
  await advanceBranch(repository, { branch: head.branch, from: head.commit, to: commit });
  const notes = [...unsaved, ...tested.notes, ...signed.notes];
  return report({ notes, id, branch: head.branch, commit, target: target.name, changes: summarise(signed, commit) });
}

/** Once it has landed, `audit` judges a change under the policy at its base. That may be older than the target's. */
async function requireAuditable(repository: Repository, target: Target, head: Revision, baseCommit: string) {
  if (baseCommit === target.commit) return;
  const [objection] = await withPolicy(repository, { name: shortId(baseCommit), commit: baseCommit }).then(
    async (base) => (await judgeBranch(repository, base, head)).findings,
    (error: unknown) => expectedFindings(error, POLICY_CODES),
  );
  if (!objection) return;
  const message = `${head.name} needs a newer policy than the one at its base, by which \`gate audit\` would judge it`;
  throw refusal('policy-moved', message, { detail: objection.message });
}
