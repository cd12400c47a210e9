import { type Refusal, refusal } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import { quote } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import { loadTarget } from '../../facts/target/target.js';
import { gitIn } from '../../git/process.js';
import { resolveRevision } from '../../git/read/revision.js';
import { Repository } from '../../git/repository.js';
import type { RequestScope } from '../../system/request.js';
import { attestBranch } from '../attest-branch.js';
import { commitLeftovers } from '../commit-leftovers.js';
import type { Context } from '../context.js';
import { inRepository } from '../context.js';
import type { ChangeResult } from '../judging/result.js';
import type { AgentTip } from './agent-git.js';
import type { OpenWork } from './open.js';
import type { Workplace } from './workplace.js';

/** Commits what the agent has left in planned files, then tests and signs, all outside the agent's reach. */
export function finishWork(request: RequestScope, work: OpenWork, workplace: Workplace): Promise<ChangeResult> {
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
      treeWith: (paths) => workplace.treeWith(repository, paths),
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
