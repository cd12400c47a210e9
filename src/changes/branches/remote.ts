// A change's branch and its twin on the remote, where a teammate or a reviewer may have added to it.
import { expectedFindings, type Note, note, refusal } from '../../core/findings.js';
import { shellWord } from '../../core/text.js';
import { twinsOf } from '../../facts/target/target.js';
import { contains, earlierTipsOf } from '../../git/read/history.js';
import { HEADS } from '../../git/read/refs.js';
import { type Revision, remoteOf } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch, createBranch, fetchRemote } from '../../git/write/branches.js';

const MAX_EARLIER_TIPS = 200;

/** A remote that can't be reached leaves what is known of it. */
export async function fetchIfPossible(
  repository: Repository,
  branch: string,
  done = new Set<string>(),
): Promise<Note[]> {
  const remote = await remoteOf(repository, branch);
  if (!remote || done.has(remote)) return [];
  done.add(remote);
  try {
    await fetchRemote(repository, remote);
    return [];
  } catch (error) {
    const [{ message = '' } = {}] = expectedFindings(error, ['git-failed']);
    await repository.request.stopIfCancelled();
    return [
      note('git-failed', `${remote} was not fetched: ${message}`, { hint: 'gate goes by what was fetched before.' }),
    ];
  }
}

/** The remote's, if it has commits that the local branch never had. One that was rebased here has had the old ones. */
export async function latestTwin(repository: Repository, branch: string): Promise<Revision | undefined> {
  const { local, remote } = await twinsOf(repository, branch);
  if (!local || !remote) return local ?? remote;
  for (const tip of new Set([local.commit, ...(await earlierTipsOf(repository, HEADS + branch, MAX_EARLIER_TIPS))]))
    if (await contains(repository, tip, remote.commit)) return local;
  return remote;
}

/** Where a branch is, here and on the remote, and where it has been. */
export async function tipsOf(repository: Repository, branch: string): Promise<string[]> {
  const { local, remote } = await twinsOf(repository, branch);
  const earlier = local ? await earlierTipsOf(repository, HEADS + branch, MAX_EARLIER_TIPS) : [];
  return [...[local, remote].flatMap((twin) => twin?.commit ?? []), ...earlier];
}

/** Gives the local branch, made or fast-forwarded to have what the remote has. */
export async function takeUpBranch(repository: Repository, branch: string): Promise<Revision | undefined> {
  const [{ local }, latest] = [await twinsOf(repository, branch), await latestTwin(repository, branch)];
  if (!latest || latest.commit === local?.commit) return local;
  if (!local) await createBranch(repository, branch, latest.commit);
  else if (await contains(repository, latest.commit, local.commit))
    await advanceBranch(repository, { branch, from: local.commit, to: latest.commit });
  else
    throw refusal('branch-moved', `${branch} and ${latest.name} each have commits that the other lacks`, {
      hint: `in a checkout of ${branch}, run \`git pull --rebase=merges ${shellWord(`${await remoteOf(repository, branch)}`)} ${shellWord(branch)}\`.`,
    });
  repository.forgetRefsAndSettings();
  return { name: branch, branch, commit: latest.commit };
}

/** Undefined if there is no remote, or it has this commit. */
export async function pushCommandFor(repository: Repository, branch: string, commit: string) {
  const [name, { remote }] = [await remoteOf(repository, branch), await twinsOf(repository, branch)];
  if (!name || remote?.commit === commit) return undefined;
  const force = remote && !(await contains(repository, commit, remote.commit)) ? '--force-with-lease ' : '';
  return `git push ${force}${shellWord(name)} ${shellWord(branch)}`;
}
