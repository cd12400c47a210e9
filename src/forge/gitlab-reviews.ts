import { dig } from '../core/input/document.js';
import { type ForgeApproval, standingApprovals } from '../core/judge/rules/forge-review.js';
import type { ForgeApi } from './api.js';

const DEVELOPER = 30;

/**
 * GitLab does not say which commit an approval was for. So one counts if it was given after the newest push, and that
 * push brought `head`. A revoked approval is not listed.
 */
export async function approvalOnGitLab(
  api: ForgeApi,
  { project, number, head }: { project: string; number: string; head: string },
  reviewers: string[] | undefined,
): Promise<ForgeApproval | null> {
  const path = `/projects/${encodeURIComponent(project)}`;
  const request = `${path}/merge_requests/${encodeURIComponent(number)}`;
  const author = dig(await api.get(request), 'author', 'username');
  const approvals = dig(await api.get(`${request}/approvals`), 'approved_by');
  const [newest] = [await api.get(`${request}/versions`)].flat();
  const states = await api.get(`${request}/reviewers`);
  if (typeof author !== 'string' || !Array.isArray(approvals) || !Array.isArray(states))
    throw new Error("GitLab's answer lacks the author, the approvals or the reviewers");

  const objecting = states.filter((entry) => dig(entry, 'state') === 'requested_changes');
  const reviews = [];
  for (const approval of approvals) {
    const id = Number(dig(approval, 'user', 'id'));
    if (dig(approval, 'approved_at') === undefined)
      throw new Error('this GitLab does not say when an approval was given');
    const isLater = Date.parse(String(dig(approval, 'approved_at'))) > Date.parse(String(dig(newest, 'created_at')));
    reviews.push({
      id,
      login: String(dig(approval, 'user', 'username')),
      isBot: dig(await api.get(`/users/${id}`), 'bot') !== false,
      commit: isLater ? String(dig(newest, 'head_commit_sha')) : '',
      approves: !objecting.some((entry) => dig(entry, 'user', 'id') === id),
    });
  }
  for (const { id, login } of standingApprovals(reviews, { head, author }, reviewers)) {
    if (reviewers || Number(dig(await api.find(`${path}/members/all/${id}`), 'access_level')) >= DEVELOPER)
      return { commit: head, by: login };
  }
  return null;
}
