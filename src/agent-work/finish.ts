import { attestBranch } from '../changes/sign/attest.js';
import { commitLeftovers } from '../changes/sign/commit-leftovers.js';
import type { ChangeResult } from '../changes/verify/result.js';
import { type Refusal, refusal } from '../core/findings.js';
import { judgeChange } from '../core/judge/change.js';
import { quote } from '../core/text.js';
import { branchFacts } from '../facts/branch.js';
import { loadTarget } from '../facts/target/target.js';
import type { Context } from '../git/context.js';
import { inRepository } from '../git/context.js';
import { gitIn } from '../git/process.js';
import { resolveRevision } from '../git/read/revision.js';
import { Repository } from '../git/repository.js';
import type { RequestScope } from '../system/request.js';
import type { AgentCheckout } from './agent-checkout.js';
import type { AgentTip } from './git/agent-git.js';
import type { OpenWork } from './open.js';

/** Commits what the agent has left in planned files, then tests and signs, all outside the agent's reach. */
export function finishWork(request: RequestScope, work: OpenWork, agentCheckout: AgentCheckout): Promise<ChangeResult> {
  const { checkout, branch, record } = work;
  const open = (scope: RequestScope, folder: string) => Repository.open(scope, folder, gitIn(scope, folder).env);
  const finish = async (context: Context) => {
    const { repository } = context;
    const left = await resolveRevision(repository, 'HEAD');
    if (left.branch !== branch) throw leftUnfinished(branch, 'elsewhere');
    const target = await loadTarget(repository, { branch, head: left.commit });
    const { change } = judgeChange(await branchFacts(repository, target, left), { name: 'start' });
    if (change && record.contract !== undefined && change.contractName !== record.contract) {
      throw refusal(
        'plan-invalid',
        `the plan names the contract ${quote(change.contractName)}, and you asked for ${quote(record.contract)}`,
        {
          hint: 'to accept that, run `gate attest --commit` in the checkout.',
        },
      );
    }
    const head = await commitLeftovers(repository, target, left, {
      treeWith: (paths) => agentCheckout.treeWith(repository, paths),
    });
    return attestBranch(context, target, head, []);
  };
  return inRepository(request, checkout, finish, open);
}

export function leftUnfinished(branch: string, state: AgentTip['state']): Refusal {
  const where = state === 'unfinished' ? 'in the middle of a rebase or a merge' : `on another branch than ${branch}`;
  const hint = state === 'unfinished' ? 'have it finish or abort that.' : `have it run \`git switch ${branch}\`.`;
  return refusal('checkout-busy', `the agent left its checkout ${where}`, { hint });
}
