/** A person's approval of one commit on the forge, by the caller's word. */
export interface ForgeApproval {
  commit: string;
  by: string;
}

/** What is known of the review of `head`. Hooks, audits and merge queues can't see any. */
export type ForgeReview = { head: string; approval: ForgeApproval | null } | 'unseen';

/** An approval holds for the commit that the person read, and for no later one. */
export const approverOnForge = (forge: ForgeReview) =>
  forge !== 'unseen' && forge.approval?.commit === forge.head ? forge.approval.by : null;

export const REVIEW_ON_FORGE = 'a reviewer other than the author approves the latest commit on the forge.';

export const approvedOnForge = (by: string) => `nothing is left to do: this commit is approved, by ${by}.`;

/** One review of a pull request. A mere comment is none. */
export interface PullReview {
  login: string;
  isBot: boolean;
  commit: string;
  /** False for a request for changes, and for a review that was dismissed. */
  approves: boolean;
}

/**
 * Those whose own latest review approves this very commit. `reviews` come oldest first. A bot never counts, nor does
 * the author. With no `reviewers`, the caller must still ask who has write access.
 */
export function standingApprovals<T extends PullReview>(
  reviews: T[],
  { head, author }: { head: string; author: string },
  reviewers: string[] | undefined,
): T[] {
  const isAmong = (logins: string[], login: string) =>
    logins.some((other) => other.toLowerCase() === login.toLowerCase());
  return [...new Map(reviews.map((review) => [review.login, review])).values()].filter(
    ({ login, isBot, commit, approves }) =>
      approves && commit === head && !isBot && !isAmong([author], login) && (!reviewers || isAmong(reviewers, login)),
  );
}
