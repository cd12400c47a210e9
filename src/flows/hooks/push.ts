import { type Note, note, type Report, report } from '../../core/findings.js';
import { isAgentBranch, POLICY_FILES } from '../../core/policy/policy.js';
import { type Target, withPolicy } from '../../facts/target/policy.js';
import { resolveTarget, twinsOf, usualTargets } from '../../facts/target/target.js';
import { gitFailed, gitIn } from '../../git/process.js';
import { contains, hasCommit } from '../../git/read/history.js';
import type { RefUpdate } from '../../git/read/hook-input.js';
import { HEADS, localBranchOf, REMOTES } from '../../git/read/refs.js';
import { branchRefOf, plainBranchName, type Revision } from '../../git/read/revision.js';
import { readStatus, uncommittedFiles } from '../../git/read/status.js';
import { checkoutOn } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import type { Context } from '../../steps/context.js';
import { combined, reportOf } from '../../steps/judging/result.js';
import { judgeBranch } from '../../steps/judging/standing.js';
import { withoutPolicy } from '../../steps/policy-fault.js';
import { inspect } from '../review/audit.js';

interface Push {
  commit: string;
  /** Branch names. A tag or another ref has none. */
  source?: string;
  destination?: string;
  /** What the destination was, if that commit is known here. */
  previous?: string;
  onServer: boolean;
}

/** pre-push and pre-receive: every ref is judged, checked out or not. */
export async function judgePushes(
  context: Context,
  updates: RefUpdate[],
  { onServer }: { onServer: boolean },
): Promise<Report> {
  const reports: Report[] = [];
  for (const update of updates) {
    const push = await pushOf(context.repository, update, onServer);
    if (push) reports.push(await judgePush(context, push, update.ref));
  }
  return combined(reports);
}

/** Undefined for a deletion, and for a tag of something that is no commit. */
async function pushOf(
  repository: Repository,
  { source, ref, newId, oldId }: RefUpdate,
  onServer: boolean,
): Promise<Push | undefined> {
  if (newId === undefined) return undefined;
  const object = await repository.objects.info(`${newId}^{}`);
  if (!object) throw gitFailed('cat-file', `the pushed object ${newId} is missing`);
  if (object.type !== 'commit') return undefined;
  const sourceRef = source && (await branchRefOf(repository, source.replace(/[~^].*/, '')));
  return {
    commit: object.id,
    source: sourceRef && (await plainBranchName(repository, sourceRef)),
    destination: localBranchOf(ref),
    previous: oldId && (await hasCommit(repository, oldId)) ? oldId : undefined,
    onServer,
  };
}

async function judgePush(context: Context, push: Push, ref: string): Promise<Report> {
  const { repository } = context;
  const { commit, source, destination } = push;
  let target: Target;
  try {
    target = await withPolicy(repository, await baseOf(repository, push));
  } catch (error) {
    return withoutPolicy(error, [source, destination]);
  }
  const agentName = [source, destination].find(
    (branch) => branch !== undefined && isAgentBranch(branch, target.policy),
  );
  if (agentName === undefined) {
    const exclude = [target.commit, ...(await alreadyShared(repository, target, push))];
    const result = await inspect(context, { range: { include: [commit], exclude }, current: target });
    const findings = result.findings.map((found) => ({
      ...found,
      message: `in ${destination ?? ref}, ${found.message}`,
    }));
    return report({
      ...result,
      findings,
      notes: result.ok ? result.notes : await policyNotes(repository, target, commit),
    });
  }
  if (await contains(repository, target.commit, commit)) return report();
  const workingFiles = push.onServer ? [] : await workingFilesOf(repository, push);
  return reportOf(
    repository,
    await judgeBranch(repository, target, { name: source ?? agentName, commit }, { workingFiles }),
    commit,
  );
}

/** The target, as the other side has it where the local one would hide what is being pushed. */
async function baseOf(
  repository: Repository,
  { commit, source, destination, previous, onServer }: Push,
): Promise<Revision> {
  const choice = { branch: source ?? destination, head: commit, onServer };
  const nearest = await resolveTarget(repository, choice);
  const candidates =
    nearest.branch === destination || (await repository.setting('gate.base')) === undefined
      ? [nearest]
      : await usualTargets(repository, choice);
  const pushedTarget = destination === undefined ? undefined : candidates.find(({ branch }) => branch === destination);
  if (onServer) return pushedTarget ?? nearest;
  const target = pushedTarget ?? nearest;
  const remote = target.branch === undefined ? undefined : (await twinsOf(repository, target.name)).remote;
  if (pushedTarget && previous) return { name: remote?.name ?? target.name, commit: previous, branch: target.branch };
  return remote && (pushedTarget || (await contains(repository, target.commit, commit))) ? remote : target;
}

/** Tips of people's branches that the other side has. Their changes were judged when they went there. */
async function alreadyShared(
  repository: Repository,
  { policy, branch }: Target,
  { destination, previous, onServer }: Push,
): Promise<string[]> {
  if (branch !== undefined && destination === branch) {
    // Only what has landed on the target itself, as when a fork or a mirror is brought up to date.
    const { remote } = await twinsOf(repository, branch);
    return remote && !onServer ? [remote.commit] : [];
  }
  const tips = previous ? [previous] : [];
  for (const [ref, tip] of (await repository.branches()).commits) {
    if (ref.startsWith(onServer ? HEADS : REMOTES) && !isAgentBranch(await plainBranchName(repository, ref), policy))
      tips.push(tip);
  }
  return tips;
}

async function workingFilesOf(repository: Repository, { source, commit }: Push) {
  const isTip = source !== undefined && (await repository.branches()).commits.get(HEADS + source) === commit;
  const checkout = isTip ? await checkoutOn(repository, source) : undefined;
  return checkout === undefined ? [] : uncommittedFiles(await readStatus(gitIn(checkout)));
}

async function policyNotes({ objects }: Repository, target: Target, commit: string): Promise<Note[]> {
  const policyIn = async (tree: string) => [...(await objects.statesAt(tree, POLICY_FILES)).values()].join();
  if ((await policyIn(target.tree)) === (await policyIn((await objects.commit(commit)).tree))) return [];
  const hint = 'if the change needs the new policy, push that commit alone first.';
  return [note('manual-step', `the push has another policy, but is judged under that of ${target.name}`, { hint })];
}
