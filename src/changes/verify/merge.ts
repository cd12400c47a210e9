import { judgeChange } from '../../core/judge/change.js';
import type { ForgeReview } from '../../core/judge/rules/forge-review.js';
import { branchFacts } from '../../facts/branch.js';
import { landingOfBranch } from '../../facts/landing.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import type { Revision } from '../../git/read/revision.js';
import { rerunOnMerge } from './rerun.js';

export interface MergeOptions {
  strict: boolean;
  forge: ForgeReview;
  /** When to test the merge of target and head. `if-untested` is when the receipt is for another tree. */
  rerun: 'always' | 'if-untested' | 'never';
}

/** The verdict before a merge. No code of the branch runs unless every rule but staleness holds. */
export async function judgeForMerge(
  context: Context,
  target: Target,
  head: Revision,
  { rerun, ...asked }: MergeOptions,
) {
  const facts = await branchFacts(context.repository, target, head);
  const landing = await landingOfBranch(context.repository, target, head, facts);
  const first = judgeChange(facts, { name: 'merge', landing, ...asked, rerun: [] });
  const isWanted = rerun === 'always' || (rerun === 'if-untested' && first.status === 'stale');
  if (!isWanted || first.status === 'refused' || !first.change) return { verdict: first, landing };

  const sessions = await rerunOnMerge(
    context,
    target,
    landing,
    [first.change],
    rerun === 'always' ? 'rerun' : 'passing',
  );
  return { verdict: judgeChange(facts, { name: 'merge', landing, ...asked, rerun: sessions }), landing };
}
