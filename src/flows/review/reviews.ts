import { policyIfAny } from '../../changes/inspect/inspect.js';
import { type Report, refusal, report } from '../../core/findings.js';
import { resolveTarget } from '../../facts/target/target.js';
import { ForgeApi } from '../../forge/api.js';
import { askForApproval } from '../../forge/approval.js';
import { approvalOnGitLab } from '../../forge/gitlab-reviews.js';
import type { Context } from '../../git/context.js';
import { resolveRevision } from '../../git/read/revision.js';

export type ReviewsResult = Report<{ target: string; commit?: string; approver?: string }>;

function variable(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw refusal('usage', `${name} is not set`, {
    hint: 'run this in a pipeline of a GitLab merge request, with GATE_GITLAB_TOKEN.',
  });
}

/** `gate reviews`. It runs no code of the branch, so it can have a job of its own, and that job alone the token. */
export async function reviews(
  { repository }: Context,
  rev: string,
  options: { base?: string },
): Promise<ReviewsResult> {
  const request = { project: variable('CI_MERGE_REQUEST_PROJECT_ID'), number: variable('CI_MERGE_REQUEST_IID') };
  const url = variable('CI_API_V4_URL');
  const { commit: head } = await resolveRevision(repository, rev);
  const target = await resolveTarget(repository, options);
  // A fork's pipeline has no token, and that is no reason to fail a change that needs nobody.
  const { approval, notes } = await askForApproval(await policyIfAny(repository, target), async (reviewers) =>
    approvalOnGitLab(new ForgeApi(url, variable('GATE_GITLAB_TOKEN')), { ...request, head }, reviewers),
  );
  return report({ notes }, { target: target.name, commit: approval?.commit, approver: approval?.by });
}
