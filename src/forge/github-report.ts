import { dig } from '../core/input/document.js';
import type { GitHubEvent } from './github-event.js';
import type { GitHubRepository } from './github-reviews.js';

const MARK = '<!-- plangate -->';

/** Keeps one comment on the pull request up to date. With `onlyIfThere`, a pull request that has none gets none. */
export async function keepComment(
  github: GitHubRepository,
  number: number,
  markdown: string,
  { onlyIfThere }: { onlyIfThere: boolean },
): Promise<void> {
  const { api, path } = github;
  const id = await findOwnComment(github, number);
  const comment = { body: `${MARK}\n${markdown}` };
  if (id !== undefined) await api.call('PATCH', `${path}/issues/comments/${id}`, comment);
  else if (!onlyIfThere) await api.call('POST', `${path}/issues/${number}/comments`, comment);
}

/** Anyone can copy the mark, so the author counts too: a bot, as under the workflow's token, or the token's own user. */
async function findOwnComment({ api, path }: GitHubRepository, number: number): Promise<number | undefined> {
  const comments = await api.list(`${path}/issues/${number}/comments`);
  const marked = comments.filter((comment) => String(dig(comment, 'body')).startsWith(MARK));
  const self = marked.length > 0 ? await api.get('/user').catch(() => undefined) : undefined;
  const own = marked.find(
    (comment) =>
      dig(comment, 'user', 'type') === 'Bot' || (self && dig(comment, 'user', 'login') === dig(self, 'login')),
  );
  return own === undefined ? undefined : Number(dig(own, 'id'));
}

/**
 * A later status replaces an earlier one. A job's own check does not, if another event started it. Its name holds the
 * target's, or a second pull request to a branch with a looser policy could turn it green.
 */
export async function setStatus(
  { api, path }: GitHubRepository,
  { head, targetBranch }: GitHubEvent,
  status: { state: 'pending' | 'success' | 'failure'; description: string; target_url?: string },
): Promise<void> {
  await api.call('POST', `${path}/statuses/${head}`, { context: `plangate/${targetBranch}`, ...status });
}
