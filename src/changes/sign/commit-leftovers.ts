import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal, refusal, refuseIfAny } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import type { WorkingFile } from '../../core/objects/file-state.js';
import { branchFacts } from '../../facts/branch.js';
import type { Target } from '../../facts/target/policy.js';
import { ownFilters } from '../../git/agent-checkout.js';
import type { Revision } from '../../git/read/revision.js';
import { readImpersonalStatus, uncommittedFiles } from '../../git/read/status.js';
import type { Repository } from '../../git/repository.js';
import { advanceOverFiles } from '../../git/write/branches.js';
import { composeMessage, makeCommit, requireIdentity, treeWithWorkingFiles } from '../../git/write/commits.js';

type TreeWith = (paths: string[]) => Promise<string>;

/**
 * Makes a commit of what is not yet committed in planned files, and gives it. Whatever else is in the checkout is
 * refused first, as the pre-commit hook would. With `dryRun` the branch stays where it is.
 */
export async function commitLeftovers(
  repository: Repository,
  target: Target,
  head: Revision,
  { dryRun, treeWith, contract }: { dryRun?: boolean; treeWith?: TreeWith; contract?: string },
): Promise<Revision> {
  const workingFiles = await uncommittedWork(repository, head.commit, treeWith);
  const verdict = judgeChange(await branchFacts(repository, target, head), {
    name: 'hand-over',
    workingFiles,
    contract,
  });
  const { change, findings } = verdict;
  if (!change || findings.length > 0)
    throw new Refusal(findings, { fields: { changes: summarise(verdict, head.commit) } });
  if (workingFiles.some(({ difference }) => difference === 'conflicted'))
    throw refusal('checkout-busy', `${head.name} has a conflict that is not resolved`, {
      hint: 'resolve it, and commit.',
    });

  // Status leaves out a planned file that is ignored, and a sparse checkout lacks files that nobody deleted.
  const isLeft = (path: string) =>
    existsSync(join(repository.root(), path)) || workingFiles.some((file) => file.path === path);
  const paths = change.plan.files.map(({ path }) => path).filter(isLeft);
  const tree = await (treeWith?.(paths) ?? treeWithWorkingFiles(repository, head.commit, paths));
  if (tree === (await repository.objects.commit(head.commit)).tree) return head;

  await requireIdentity(repository);
  const subject = `${change.edits.length > 0 ? 'More work' : 'Work'}: ${change.plan.goal}`;
  const message = await composeMessage(repository, target.policy.commits, subject);
  const commit = await makeCommit(repository, tree, [head.commit], message);
  refuseIfAny({
    findings: judgeChange(await branchFacts(repository, target, { ...head, commit }), { name: 'start' }).findings,
  });
  if (!dryRun) await advanceOverFiles(repository, { from: head.commit, to: commit }, paths);
  return { ...head, commit };
}

/** In an agent's checkout the gate's git runs no filter of the user's, so a filtered file looks changed. */
export async function uncommittedWork(
  repository: Repository,
  head: string,
  treeWith?: TreeWith,
): Promise<WorkingFile[]> {
  const files = uncommittedFiles(await readImpersonalStatus(repository));
  if (!treeWith || ownFilters(await repository.config()).length === 0) return files;
  const doubtful = files.filter(({ difference }) => difference === 'changed-unstaged');
  const changes = await repository.differ.between(
    (await repository.objects.commit(head)).tree,
    await treeWith(doubtful.map(({ path }) => path)),
  );
  const changed = new Set(changes.map(({ path }) => path));
  return files.filter((file) => !doubtful.includes(file) || changed.has(file.path));
}
