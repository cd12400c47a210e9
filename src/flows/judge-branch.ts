import type { Facts } from '../core/facts.js';
import { type Judgement, judge } from '../core/judge.js';
import { branchFacts } from '../git/branch-facts.js';
import type { Target } from '../git/policy.js';
import type { Repository } from '../git/repository.js';
import type { Revision } from '../git/revision.js';

/** V1 to V11 for a branch, with what the caller knows besides. */
export async function judgeBranch(
  repository: Repository,
  target: Target,
  head: Revision,
  more: Partial<Facts> = {},
): Promise<Judgement> {
  return judge({ ...(await branchFacts(repository, target, head)), ...more }, target.policy);
}
