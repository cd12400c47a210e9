import { branchOf } from '../../core/evidence/files.js';
import { type Report, refusal, report } from '../../core/findings.js';
import { isChangeBranch } from '../../core/policy/policy.js';
import { shortId } from '../../core/text.js';
import { changesIn } from '../../facts/range.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget, twinsOf, usualTargets } from '../../facts/target/target.js';
import { contains } from '../../git/read/history.js';
import { findRevision, type Revision, resolveRevision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { makeCommit, requireIdentity } from '../../git/write/commits.js';
import type { Context } from '../../steps/context.js';
import { stopIfInterrupted } from '../../system/request.js';
import { verifyChange } from './verify.js';

/** Verifies, tests the merged tree if nobody has, and only then moves the target. */
export async function merge(
  context: Context,
  name: string,
  options: { base?: string; squash?: boolean },
): Promise<Report> {
  const { repository } = context;
  const head =
    (await findRevision(repository, name)) ??
    (await findRevision(repository, branchOf(name))) ??
    (await resolveRevision(repository, name));
  const target = await loadTarget(repository, { base: options.base, branch: head.branch, head: head.commit });
  await requireLandingPlace(repository, target, head);
  const local = await localBranchOf(repository, target);
  await requireIdentity(repository);

  const { result, landing } = await verifyChange(context, target, head, { retest: 'untested' });
  const [change] = result.changes ?? [];
  if (!result.ok || !change || !landing?.tree) return { ...result, target: target.name };

  const goal = change.goal ?? change.id;
  let commit = head.commit;
  if (options.squash) commit = await makeCommit(repository, landing.tree, [target.commit], goal);
  else if (landing.behind)
    commit = await makeCommit(repository, landing.tree, [target.commit, head.commit], `Merge ${head.name}: ${goal}`);
  await stopIfInterrupted();
  await advanceBranch(repository, { branch: local.name, from: local.commit, to: commit });
  const notes = result.notes.filter(({ code }) => code !== 'behind-target');
  return report({ ...result, notes, id: change.id, branch: head.branch, commit, target: local.name });
}

/** One branch holds one change, so a stacked change waits for its parent. */
async function requireLandingPlace(repository: Repository, target: Target, head: Revision): Promise<void> {
  const { branch, name, policy } = target;
  if (branch === undefined || !isChangeBranch(branch, policy)) return;
  if ((await usualTargets(repository, {})).some((usual) => usual.branch === branch)) return;
  // By commit, since the parent's branch may have been rebased, or be another than this one's.
  const { spans } = await changesIn(repository, { include: [head.commit], exclude: [target.commit] });
  const rebase = `git rebase --onto TARGET ${shortId(spans.at(-1)?.nodes[0]?.parents[0] ?? target.commit)}`;
  throw refusal('several-plans', `${head.name} is stacked on ${name}, and an agent branch holds one change only`, {
    hint: `merge the changes below it first. After a squash, run \`${rebase}\` in a checkout of ${head.name}, then \`gate attest\`.`,
  });
}

/** The target may be the remote's twin, which the local branch is then brought up to. */
async function localBranchOf(repository: Repository, target: Target) {
  const local = target.branch === undefined ? undefined : (await twinsOf(repository, target.branch)).local;
  if (!local)
    throw refusal('usage', `the target ${target.name} is no local branch`, {
      hint: 'check the branch out first, or name one with --base.',
    });
  if (await contains(repository, target.commit, local.commit)) return local;
  throw refusal('branch-moved', `${local.name} has commits that ${target.name} lacks`, {
    hint: `pull or push ${local.name} first.`,
  });
}
