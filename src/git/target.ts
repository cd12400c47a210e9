import { branchOf, folderOf } from '../core/evidence.js';
import { refusal } from '../core/findings.js';
import { quote } from '../core/text.js';
import { contains, distanceBetween } from './history.js';
import { HEADS, isFullId, REMOTES } from './refs.js';
import type { Repository } from './repository.js';
import { findRevision, plainBranchName, type Revision } from './revision.js';

export interface TargetChoice {
  /** `--base` */
  base?: string;
  /** The branch under judgement, which may have a base of its own. */
  branch?: string;
  /** The commit under judgement, which chooses among several `gate.base`. */
  head?: string;
  onServer?: boolean;
}

export const baseSettingOf = (branch: string) => `branch.${branch}.gatebase`;

export async function resolveTarget(repository: Repository, choice: TargetChoice = {}): Promise<Revision> {
  if (choice.base !== undefined) return namedTarget(repository, choice.base);
  const own = choice.branch === undefined ? undefined : await repository.setting(baseSettingOf(choice.branch));

  const recorded = own ? await (isFullId(own) ? findRevision(repository, own) : newerTwin(repository, own)) : undefined;
  if (recorded && !recorded.branch?.startsWith(branchOf(''))) return recorded;
  const usual = await nearest(repository, await usualTargets(repository, choice), choice.head);
  return recorded && (await isStillStacked(repository, recorded, usual, choice.head)) ? recorded : usual;
}

/** A stacked change answers to its parent until that has landed under it. After a squash, that takes a rebase. */
async function isStillStacked(repository: Repository, parent: Revision, usual: Revision, head = parent.commit) {
  const parentId = `${parent.branch}`.slice(branchOf('').length);
  if (!(await repository.objects.info(`${usual.commit}:${folderOf(parentId)}`))) return true;
  return (
    (await contains(repository, head, parent.commit)) && !(await contains(repository, usual.commit, parent.commit))
  );
}

async function namedTarget(repository: Repository, base: string): Promise<Revision> {
  const { local, remote } = await twinsOf(repository, base);
  // A CI clone has the branch only as origin's, and a tag of that name must not win there either.
  const target = !local && remote?.branch === base && base !== 'HEAD' ? remote : await findRevision(repository, base);
  if (target) return target;
  throw refusal('usage', `the base ${quote(base)} is no branch or commit here`, {
    hint: 'check --base, or fetch it first.',
  });
}

/** Several only where `gate.base` is set several times. */
export async function usualTargets(repository: Repository, choice: TargetChoice): Promise<Revision[]> {
  const [config, { symbolic, current }] = await Promise.all([repository.config(), repository.branches()]);
  const configured = config.get('gate.base') ?? [];
  const isBare = config.get('core.bare')?.at(-1) === 'true' && repository.location.root === undefined;
  const defaults = [choice.onServer || isBare ? current : symbolic.get(`${REMOTES}origin/HEAD`), 'main', 'master'];
  const names = configured.length > 0 ? configured : defaults.filter((name) => name !== undefined);
  const targets: Revision[] = [];
  for (const name of names) {
    const target = await newerTwin(repository, name);
    if (target) targets.push(target);
    if (target && configured.length === 0) break;
  }
  if (targets.length > 0) return targets;
  const unborn = (await repository.branches()).commits.size === 0 && current !== undefined;
  const cause = unborn ? 'this repository has no commit' : `there is no branch ${[...new Set(names)].join(' or ')}`;
  throw refusal('policy-missing', `the policy is not yet on the target: ${cause}`, {
    hint: unborn
      ? 'run `gate init`, and make a first commit with .gaterc.json in it.'
      : 'fetch the target branch, or name it with --base or `git config gate.base BRANCH`.',
  });
}

export async function twinsOf(repository: Repository, name: string) {
  const branch = await plainBranchName(repository, name);
  const { commits } = await repository.branches();
  const upstream = await repository.setting(`branch.${branch}.remote`);
  const named = name === branch || name.startsWith('refs/') ? [] : [name];
  const remoteName = [...named, `${upstream}/${branch}`, `origin/${branch}`].find((short) =>
    commits.has(REMOTES + short),
  );
  const revision = (shown: string, ref: string): Revision | undefined => {
    const commit = commits.get(ref);
    return commit === undefined ? undefined : { name: shown, commit, branch };
  };
  return {
    local: revision(branch, HEADS + branch),
    remote: remoteName ? revision(remoteName, REMOTES + remoteName) : undefined,
  };
}

/** Of a branch and its remote-tracking twin, the one that contains the other; the remote one if they have diverged. */
async function newerTwin(repository: Repository, name: string): Promise<Revision | undefined> {
  const { local, remote } = await twinsOf(repository, name);
  if (!local || !remote) return local ?? remote;
  return (await contains(repository, local.commit, remote.commit)) ? local : remote;
}

async function nearest(repository: Repository, targets: Revision[], head: string | undefined): Promise<Revision> {
  const measured = await Promise.all(
    targets.map(async (target) => ({
      target,
      ...(head && targets.length > 1
        ? await distanceBetween(repository, target.commit, head)
        : { ahead: 0, behind: 0 }),
    })),
  );
  return measured.reduce((best, next) => ((next.ahead - best.ahead || next.behind - best.behind) < 0 ? next : best))
    .target;
}
