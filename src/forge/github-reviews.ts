import { dig } from '../core/input/document.js';
import { type ForgeApproval, standingApprovals } from '../core/judge/rules/forge-review.js';
import type { ForgeApi } from './api.js';

/** On GitHub, or on Gitea, whose API follows it. */
export interface GitHubRepository {
  api: ForgeApi;
  /** `/repos/OWNER/NAME` */
  path: string;
}

export interface PullRequest {
  number: number;
  head: string;
  author: string;
}

/** These leave the person's last decision as it is. */
const UNDECIDED = ['COMMENTED', 'COMMENT', 'PENDING', 'REQUEST_REVIEW'];

export async function approvalOnGitHub(
  { api, path }: GitHubRepository,
  pull: PullRequest,
  reviewers: string[] | undefined,
): Promise<ForgeApproval | null> {
  const reviews = (await api.list(`${path}/pulls/${pull.number}/reviews`))
    .filter((review) => dig(review, 'user') && !UNDECIDED.includes(String(dig(review, 'state'))))
    .map((review) => ({
      login: String(dig(review, 'user', 'login')),
      // Gitea gives its own users a negative id.
      isBot: dig(review, 'user', 'type') === 'Bot' || Number(dig(review, 'user', 'id')) < 0,
      commit: String(dig(review, 'commit_id')),
      approves: dig(review, 'state') === 'APPROVED' && dig(review, 'dismissed') !== true,
      // Gitea tells only an administrator who has write access, but marks such a person's review.
      official: dig(review, 'official'),
      // A draft has its place in the list from the time when it was begun.
      submitted: Date.parse(String(dig(review, 'submitted_at'))),
    }))
    .sort((a, b) => a.submitted - b.submitted);
  const mayWrite = async (login: string) => {
    const access = await api.find(`${path}/collaborators/${encodeURIComponent(login)}/permission`);
    return ['write', 'admin'].includes(String(dig(access, 'permission')));
  };
  for (const { login, official } of standingApprovals(reviews, pull, reviewers))
    if (reviewers || (official ?? (await mayWrite(login))) === true) return { commit: pull.head, by: login };
  return null;
}
