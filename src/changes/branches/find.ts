import { branchOf } from '../../core/evidence/files.js';
import { refusal } from '../../core/findings.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { shellWord } from '../../core/text.js';
import type { Target } from '../../facts/target/policy.js';
import { twinsOf, usualTargets } from '../../facts/target/target.js';
import { contains } from '../../git/read/history.js';
import { findRevision, type Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

/** A branch, a commit, or the id of an open change. */
export async function findChangeBranch(repository: Repository, name: string): Promise<Revision | undefined> {
  return (await findRevision(repository, name)) ?? findRevision(repository, branchOf(name));
}

/** The local branch that a change lands on. The target may be the remote's twin, which it is then brought up to. */
export async function branchToLandOn(repository: Repository, target: Target, head: Revision): Promise<Revision> {
  await requireUnstacked(repository, target, head);
  const local = target.branch === undefined ? undefined : (await twinsOf(repository, target.branch)).local;
  if (!local) {
    throw refusal('usage', `the target ${target.name} is no local branch`, {
      hint: 'check the branch out first, or name one with --base.',
    });
  }
  if (await contains(repository, target.commit, local.commit)) return local;
  throw refusal('branch-moved', `${local.name} has commits that ${target.name} lacks`, {
    hint: `pull or push ${local.name} first.`,
  });
}

/** One branch holds one change, so a stacked change waits for its parent. */
async function requireUnstacked(repository: Repository, target: Target, head: Revision): Promise<void> {
  const { branch, name, policy } = target;
  if (!isAgentBranch(branch, policy)) return;
  if ((await usualTargets(repository, {})).some((usual) => usual.branch === branch)) return;
  throw refusal('several-plans', `${head.name} is stacked on ${name}, and an agent branch holds one change only`, {
    hint: `merge the changes below it first. After a squash, run \`gate update ${shellWord(head.name)}\`.`,
  });
}
