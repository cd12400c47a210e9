import { resultOfVerdict } from '../../changes/verify/result.js';
import { isOwnBranch } from '../../core/evidence/files.js';
import { type Report, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { classifyBranch, isAgentBranch } from '../../core/judge/branch.js';
import { judgeChange } from '../../core/judge/change.js';
import { judgeRange } from '../../core/judge/range.js';
import { allOf } from '../../core/judge/verdict.js';
import { POLICY_FILES } from '../../core/policy/policy.js';
import { branchFacts } from '../../facts/branch.js';
import { changesIn, rangeFacts } from '../../facts/range.js';
import { orMissingPolicy, type Target, withPolicy } from '../../facts/target/policy.js';
import { resolveTarget, twinsOf, usualTargets } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { gitFailed, gitIn } from '../../git/process.js';
import { contains, hasCommit } from '../../git/read/history.js';
import { parsePrePush, parsePreReceive, type RefUpdate } from '../../git/read/hook-input.js';
import { HEADS, localBranchOf, REMOTES } from '../../git/read/refs.js';
import { branchRefOf, plainBranchName, type Revision } from '../../git/read/revision.js';
import { readImpersonalStatus, uncommittedFiles } from '../../git/read/status.js';
import { checkoutOn } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';

interface Push {
  commit: string;
  /** Branch names. A tag or another ref has none. */
  source?: string;
  destination?: string;
  /** What the destination was, if that commit is known here. */
  previous?: string;
  onServer: boolean;
}

export type PushResult = Report<{ changes: ChangeSummary[] }>;

/** pre-push and pre-receive: every ref is judged, checked out or not. `input` is what git gives the hook. */
export async function judgePushes(
  { repository }: Context,
  input: string,
  { onServer }: { onServer: boolean },
): Promise<PushResult> {
  const results: PushResult[] = [];
  for (const update of (onServer ? parsePreReceive : parsePrePush)(input)) {
    const push = await pushOf(repository, update, onServer);
    if (push) results.push(await judgePush(repository, push, update.ref));
  }
  return report(allOf(results), { changes: results.flatMap(({ changes }) => changes) });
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

async function judgePush(repository: Repository, push: Push, ref: string): Promise<PushResult> {
  const { commit, source, destination } = push;
  const target = await orMissingPolicy(baseOf(repository, push).then((base) => withPolicy(repository, base)));
  if ('faults' in target) return report(classifyBranch([source, destination], target), { changes: [] });

  const kind = classifyBranch([source, destination], target.policy);
  if (kind.holds === 'range') {
    const exclude = [target.commit, ...(await alreadyShared(repository, target, push))];
    const history = await changesIn(repository, { include: [commit], exclude });
    const verdict = judgeRange(await rangeFacts(repository, target, destination ?? ref, history), {
      name: 'push',
      targetName: target.name,
      hasOtherPolicy: await hasOtherPolicy(repository, target, commit),
    });
    return report(verdict, { changes: verdict.changes });
  }
  if (await contains(repository, target.commit, commit)) return report({}, { changes: [] });
  const workingFiles = push.onServer ? [] : await workingFilesOf(repository, push);
  const facts = await branchFacts(repository, target, {
    name: source ?? kind.name ?? ref,
    branch: source ?? kind.name,
    commit,
  });
  // Under agentBranches such as `**`, the target matches too.
  const toAgentBranch =
    isAgentBranch(destination, target.policy) && (destination !== target.branch || isOwnBranch(destination ?? ''));
  return resultOfVerdict(
    repository,
    judgeChange(facts, { name: toAgentBranch ? 'push' : 'push-to-land', workingFiles }),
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
  return checkout === undefined
    ? []
    : uncommittedFiles(await readImpersonalStatus(gitIn(repository.request, checkout)));
}

async function hasOtherPolicy({ objects }: Repository, target: Target, commit: string): Promise<boolean> {
  const policyIn = async (tree: string) => [...(await objects.statesAt(tree, POLICY_FILES)).values()].join();
  return (await policyIn(target.tree)) !== (await policyIn((await objects.commit(commit)).tree));
}
