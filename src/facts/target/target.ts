import { refusal } from '../../core/findings.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { quote } from '../../core/text.js';
import { contains, distanceBetween, mergeBasesOf } from '../../git/read/history.js';
import { baseSettingOf, HEADS, isFullId, REMOTES } from '../../git/read/refs.js';
import { findRevision, plainBranchName, type Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { type Target, withPolicy } from './policy.js';

export interface TargetChoice {
  /** `--base` */
  base?: string;
  /** The branch under judgement, which may have a base of its own. */
  branch?: string;
  /** The commit under judgement, which chooses among several `gate.base`. */
  head?: string;
  onServer?: boolean;
}

/** The branch under judgement, then its parent change, and so on down. */
type Stack = Revision['branch'][];

export async function loadTarget(repository: Repository, choice: TargetChoice = {}): Promise<Target> {
  return withPolicy(repository, await resolveTarget(repository, choice));
}

export async function resolveTarget(repository: Repository, choice: TargetChoice = {}): Promise<Revision> {
  return choice.base === undefined
    ? defaultTarget(repository, choice, [choice.branch])
    : namedTarget(repository, choice.base);
}

/** A stacked change answers to its parent while it builds on commits that the parent's own target lacks. */
async function defaultTarget(repository: Repository, choice: TargetChoice, stack: Stack): Promise<Revision> {
  const { head } = choice;
  const recorded = await recordedBase(repository, stack);
  if (!recorded) return nearest(repository, await usualTargets(repository, choice), head);
  if (!(await isParentChange(repository, recorded))) return recorded;

  const below = await defaultTarget(repository, choice, [...stack, recorded.branch]);
  const parent = await twinBuiltOn(repository, recorded, head);
  const [shared] = await mergeBasesOf(repository, parent.commit, [head ?? parent.commit]);
  if (shared === undefined || (await contains(repository, below.commit, shared))) return below;
  if (below.branch !== undefined) return parent;
  // Nothing lands on a tag or a commit.
  const usual = await defaultTarget(repository, choice, []);
  return (await contains(repository, usual.commit, shared)) ? usual : parent;
}

/** A parent that was rebased here, and not yet pushed, counts as it is here once the change builds on that. */
async function twinBuiltOn(repository: Repository, parent: Revision, head: string | undefined): Promise<Revision> {
  const { local } = await twinsOf(repository, parent.branch ?? '');
  if (!local || !head || local.commit === parent.commit) return parent;
  const [here, there] = await Promise.all(
    [local, parent].map(({ commit }) => distanceBetween(repository, commit, head)),
  );
  return here && there && here.ahead < there.ahead ? local : parent;
}

/** Where the lowest change of a branch's stack lands. */
export async function bottomTarget(
  repository: Repository,
  head: Revision,
  stack: Stack = [head.branch],
): Promise<Revision> {
  const recorded = await recordedBase(repository, stack);
  if (!recorded) return nearest(repository, await usualTargets(repository, {}), head.commit);
  return (await isParentChange(repository, recorded))
    ? bottomTarget(repository, head, [...stack, recorded.branch])
    : recorded;
}

/** That of the lowest branch, unless it leads back into the stack. */
async function recordedBase(repository: Repository, stack: Stack): Promise<Revision | undefined> {
  const branch = stack.at(-1);
  const name = branch && (await repository.setting(baseSettingOf(branch)));
  if (!name) return undefined;
  const base = await (isFullId(name) ? findRevision(repository, name) : newerTwin(repository, name));
  return stack.includes(base?.branch) ? undefined : base;
}

async function isParentChange(repository: Repository, base: Revision): Promise<boolean> {
  return base.branch !== undefined && isAgentBranch(base.branch, (await withPolicy(repository, base)).policy);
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
  const isBare = config.get('core.bare')?.at(-1) === 'true' && repository.paths.root === undefined;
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
