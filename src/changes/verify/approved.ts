import { refusal } from '../../core/findings.js';
import type { ForgeApproval } from '../../core/judge/rules/forge-review.js';
import { quote } from '../../core/text.js';
import { findRevision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

/** What `--approved` says. An empty value says that nobody has, as a script's variable would. */
export async function approvalNamed(repository: Repository, given: string | undefined): Promise<ForgeApproval | null> {
  if (!given) return null;
  // A branch's name would approve whatever is pushed to it next.
  if (!/^[\da-f]{7,64}$/.test(given))
    throw refusal('usage', `--approved takes a commit's id, and ${quote(given)} is none`, {
      hint: 'give the id of the commit that the person read.',
    });
  const commit = (await findRevision(repository, given))?.commit;
  return commit?.startsWith(given) ? { commit, by: "the caller's word" } : null;
}
