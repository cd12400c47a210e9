import { removeCheckout } from '../changes/branches/remove.js';
import { attestBranch } from '../changes/sign/attest.js';
import { commitLeftovers, uncommittedWork } from '../changes/sign/commit-leftovers.js';
import type { ChangeResult } from '../changes/verify/result.js';
import { type Note, note, type Refusal, refusal } from '../core/findings.js';
import { coveredPaths } from '../core/policy/globs.js';
import { chosenContract } from '../core/policy/policy.js';
import { listed } from '../core/text.js';
import { loadTarget } from '../facts/target/target.js';
import type { Context } from '../git/context.js';
import { inRepository } from '../git/context.js';
import { gitIn } from '../git/process.js';
import { resolveRevision } from '../git/read/revision.js';
import { Repository } from '../git/repository.js';
import { withBranchLock } from '../git/write/publish.js';
import type { RequestScope } from '../system/request.js';
import type { AgentCheckout } from './agent-checkout.js';
import type { AgentTip } from './git/agent-git.js';
import type { OpenWork } from './open.js';

const open = (scope: RequestScope, folder: string) => Repository.open(scope, folder, gitIn(scope, folder).env);

/** Commits what the agent has left in planned files, then tests and signs, all outside the agent's reach. */
export function finishWork(request: RequestScope, work: OpenWork, agentCheckout: AgentCheckout): Promise<ChangeResult> {
  const { checkout, branch } = work;
  const { record } = agentCheckout;
  const finish = async (context: Context) => {
    const { repository } = context;
    const left = await resolveRevision(repository, 'HEAD');
    if (left.branch !== branch) throw leftUnfinished(branch, 'elsewhere');
    const target = await loadTarget(repository, { branch, head: left.commit });
    const head = await commitLeftovers(repository, target, left, {
      contract: record.contract,
      treeWith: (paths) => agentCheckout.treeWith(repository, paths),
    });
    return attestBranch(context, target, head, {
      agentSandbox: record.agentSandbox && record.hasOtherWork ? undefined : record.agentSandbox,
    });
  };
  return inRepository(request, checkout, finish, open);
}

/**
 * Removes the checkout, if all that it holds at this moment is on the signed branch. Otherwise gives the note that
 * says why it is kept. Ignored files, build output and new files in `scratch` are nobody's work.
 */
export function removeIfAllIsSigned(
  { request, repository }: Context,
  { id, branch, checkout, target, contractName }: OpenWork,
  agentCheckout: AgentCheckout,
  signed: ChangeResult,
): Promise<Note[]> {
  const contract = chosenContract(target.policy, signed.changes[0]?.contract ?? contractName);
  const [isScratch, isGenerated] = [coveredPaths(contract.scratch), coveredPaths(contract.generated)];
  const isBuilt = (path: string) => isGenerated(path) && !signed.changes[0]?.files?.includes(path);
  const laterEdits = async ({ repository: own }: Context) => {
    const head = await resolveRevision(own, 'HEAD');
    if (head.branch !== branch || head.commit !== signed.commit) return 'commits that were made meanwhile';
    const files = await uncommittedWork(own, head.commit, (paths) => agentCheckout.treeWith(own, paths));
    const paths = files.flatMap(({ path, difference }) =>
      (difference === 'untracked' && isScratch(path)) || isBuilt(path) ? [] : path,
    );
    return paths.length > 0 ? `edits that were made meanwhile: ${listed(paths, 5)}` : undefined;
  };
  const kept = (what: string, hint: string) => [
    note('work-kept', `the checkout is kept, because it holds ${what}`, { path: checkout, hint }),
  ];
  return withBranchLock(repository, async () => {
    repository.forgetRefsAndSettings();
    const unshared = await agentCheckout.unsharedWork();
    if (unshared)
      return kept(
        unshared,
        `\`gate work --continue ${id} -- sh\` shows it, and \`gate discard ${id} --force\` drops it with the branch.`,
      );
    const edits = await inRepository(request, checkout, laterEdits, open);
    if (edits) return kept(edits, `they are not tested. \`gate work --continue ${id}\` tests and signs them too.`);
    await removeCheckout(repository, checkout);
    return [];
  });
}

export function leftUnfinished(branch: string, state: AgentTip['state']): Refusal {
  const where = state === 'unfinished' ? 'in the middle of a rebase or a merge' : `on another branch than ${branch}`;
  const hint = state === 'unfinished' ? 'have it finish or abort that.' : `have it run \`git switch ${branch}\`.`;
  return refusal('checkout-busy', `the agent left its checkout ${where}`, { hint });
}
