import type { Remarks } from '../../core/findings.js';
import { judgeChange } from '../../core/judge/change.js';
import type { BranchFacts } from '../../core/judge/facts.js';
import { shortId } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import { orMissingPolicy, type Target, withPolicy } from '../../facts/target/policy.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

/** The verdict under the policy at the merge base, by which `audit` will judge. Null if that is the target's own. */
export async function verdictAtBase(
  repository: Repository,
  target: Target,
  head: Revision,
  { work }: BranchFacts,
  name: 'push' | 'push-to-land',
): Promise<Remarks | null> {
  const commit = work?.base.commit ?? target.commit;
  if (commit === target.commit) return null;
  const base = await orMissingPolicy(withPolicy(repository, { name: shortId(commit), commit }));
  if ('faults' in base) return { findings: base.faults, notes: [] };
  return judgeChange(await branchFacts(repository, base, head), { name, workingFiles: [] });
}
