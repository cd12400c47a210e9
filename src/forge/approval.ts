import { messageOf, type Note, note } from '../core/findings.js';
import type { ForgeApproval } from '../core/judge/rules/forge-review.js';
import type { Policy } from '../core/policy/policy.js';

/** Asks the forge only where a review can count. If it does not answer, nobody has approved. */
export async function askForApproval(
  policy: Policy | null,
  ask: (reviewers: string[] | undefined) => Promise<ForgeApproval | null>,
): Promise<{ approval: ForgeApproval | null; notes: Note[] }> {
  if (policy && !Object.values(policy.contracts).some(({ review }) => review === 'forge'))
    return { approval: null, notes: [] };
  try {
    return { approval: await ask(policy?.reviewers), notes: [] };
  } catch (error) {
    return { approval: null, notes: [note('reviews-unread', `no review counts, because ${messageOf(error)}`)] };
  }
}
