import type { ChangeResult } from '../../changes/verify/result.js';
import { planPathOf } from '../../core/evidence/files.js';
import { Refusal, refusal, refuseIfAny, report } from '../../core/findings.js';
import type { Plan } from '../../core/generated/types.js';
import { judgeChange } from '../../core/judge/change.js';
import { mayAmend, whatPlanAllows } from '../../core/judge/rules/files.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { summarise } from '../../core/judge/summary.js';
import { quote, toJson } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import { loadTarget } from '../../facts/target/target.js';
import { type Context, repositoryPath } from '../../git/context.js';
import { resolveRevision } from '../../git/read/revision.js';
import { advanceBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit, requireIdentity, storeFile, treeWith } from '../../git/write/commits.js';

/** Commits a new version of an open plan, and nothing else. The judge sees that commit before the branch does. */
export async function amend(
  context: Context,
  options: { file?: string[]; drop?: string[]; base?: string },
): Promise<ChangeResult> {
  const { request, repository } = context;
  repository.root();
  const head = await resolveRevision(repository, 'HEAD');
  const target = await loadTarget(repository, { base: options.base, branch: head.branch, head: head.commit });
  const judged = async (commit: string) =>
    judgeChange(await branchFacts(repository, target, { ...head, commit }), { name: 'start' });

  const before = await judged(head.commit);
  const { change } = before;
  if (!change) throw new Refusal([...before.findings]);
  const [added = [], dropped = []] = [options.file, options.drop].map((given) =>
    given?.map((path) => repositoryPath(context, path)),
  );
  const plan = amended(change, added, dropped);

  let commit = head.commit;
  if (plan) {
    await requireIdentity(repository);
    const file = await storeFile(repository, planPathOf(change.id), Buffer.from(toJson(plan)));
    const tree = await treeWith(repository, (await repository.objects.commit(head.commit)).tree, [file]);
    const message = await composeMessage(repository, target.policy.commits, `Amend the plan: ${change.plan.goal}`);
    commit = await makeCommit(repository, tree, [head.commit], message);
  }
  const verdict = plan ? await judged(commit) : before;
  refuseIfAny({ findings: verdict.findings });
  await request.stopIfCancelled();
  if (plan) await advanceBranch(repository, { branch: head.branch, from: head.commit, to: commit });
  const changes = summarise(verdict, commit);
  return report(verdict, { id: change.id, branch: head.branch, commit, target: target.name, changes });
}

/** Undefined if the plan says that already. */
function amended(change: Change, added: string[], dropped: string[]): Plan | undefined {
  const { plan, contract, contractName, displayName } = change;
  if (!mayAmend(change)) {
    const why = contract.amendable
      ? 'its plan is not an open one'
      : `the contract ${quote(contractName)} is not amendable`;
    throw refusal('plan-changed', `${displayName} may not change its plan: ${why}`, {
      hint: 'start a new change that names every file: `gate start "GOAL" --file PATH`.',
    });
  }
  const planned = plan.files.map(({ path }) => path);
  const unknown = dropped.find((path) => !planned.includes(path));
  if (unknown !== undefined)
    throw refusal('usage', 'the plan does not name a file that --drop names', {
      path: unknown,
      hint: whatPlanAllows(change),
    });
  if (dropped.length === 0 && added.every((path) => planned.includes(path))) return undefined;
  const paths = [...new Set([...planned, ...added])].filter((path) => !dropped.includes(path));
  return { ...plan, files: paths.map((path) => ({ path })) as Plan['files'] };
}
