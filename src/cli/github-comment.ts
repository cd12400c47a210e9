import { readFileSync } from 'node:fs';
import { EnvHttpProxyAgent, request } from 'undici';
import { messageOf } from '../core/findings.js';
import { dig } from '../core/input/document.js';

const MARK = '<!-- plangate -->';
const PAGE_SIZE = 100;
const MAX_PAGES = 30;
const TIMEOUT_MS = 30_000;

/**
 * Keeps one comment on the pull request up to date. Gives what stood in the way, and never throws.
 * With `onlyIfThere`, a pull request that has none gets none.
 */
export async function keepComment(
  markdown: string,
  { onlyIfThere }: { onlyIfThere: boolean },
): Promise<string | undefined> {
  const {
    GITHUB_API_URL = 'https://api.github.com',
    GITHUB_REPOSITORY,
    GITHUB_EVENT_PATH = '',
    GATE_GITHUB_TOKEN,
  } = process.env;
  const dispatcher = new EnvHttpProxyAgent();
  const call = async (method: string, path: string, body?: object): Promise<unknown> => {
    const response = await request(`${GITHUB_API_URL}${path}`, {
      method,
      headers: {
        authorization: `Bearer ${GATE_GITHUB_TOKEN}`,
        accept: 'application/vnd.github+json',
        'user-agent': 'plangate',
        'x-github-api-version': '2022-11-28',
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      dispatcher,
    });
    if (response.statusCode < 300) return response.body.json();
    await response.body.dump();
    throw new Error(
      `GitHub answered ${response.statusCode}. The token needs "pull-requests: write", which that of a fork never has.`,
    );
  };

  try {
    const number = dig(JSON.parse(readFileSync(GITHUB_EVENT_PATH, 'utf8')), 'pull_request', 'number');
    // A merge queue has no pull request of its own.
    if (!Number.isInteger(number)) return undefined;
    const issues = `/repos/${GITHUB_REPOSITORY}/issues`;
    const id = await findOwnComment((path) => call('GET', path), `${issues}/${number}/comments`);
    const comment = { body: `${MARK}\n${markdown}` };
    if (id !== undefined) await call('PATCH', `${issues}/comments/${id}`, comment);
    else if (!onlyIfThere) await call('POST', `${issues}/${number}/comments`, comment);
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    await dispatcher.destroy();
  }
}

/** Anyone can copy the mark, so the author counts too: a bot, as under the workflow's token, or the token's own user. */
async function findOwnComment(get: (path: string) => Promise<unknown>, comments: string): Promise<number | undefined> {
  for (let page = 1; page <= MAX_PAGES; page++) {
    const found = [await get(`${comments}?per_page=${PAGE_SIZE}&page=${page}`)].flat();
    for (const comment of found.filter((candidate) => String(dig(candidate, 'body')).startsWith(MARK))) {
      const isOwn =
        dig(comment, 'user', 'type') === 'Bot' ||
        dig(comment, 'user', 'login') ===
          (await get('/user').then(
            (user) => dig(user, 'login'),
            () => null,
          ));
      if (isOwn) return Number(dig(comment, 'id'));
    }
    if (found.length < PAGE_SIZE) break;
  }
  return undefined;
}
