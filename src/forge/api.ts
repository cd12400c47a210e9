import { EnvHttpProxyAgent, request } from 'undici';
import { dig } from '../core/input/document.js';

/** Gitea gives no more than this to a page. */
const PAGE_SIZE = 50;
const MAX_PAGES = 100;
const TIMEOUT_MS = 30_000;

/** A forge's REST API. Any answer but a success throws. */
export class ForgeApi {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  async call(method: string, path: string, body?: object): Promise<unknown> {
    const dispatcher = new EnvHttpProxyAgent();
    try {
      const response = await request(`${this.url}${path}`, {
        method,
        headers: {
          authorization: `Bearer ${this.token}`,
          accept: 'application/json',
          'content-type': 'application/json',
          'user-agent': 'plangate',
        },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
        dispatcher,
      });
      if (response.statusCode < 300) return await response.body.json();
      await response.body.dump();
      throw Object.assign(new Error(`the forge answered ${response.statusCode} to ${method} ${path.split('?')[0]}`), {
        status: response.statusCode,
      });
    } finally {
      await dispatcher.destroy();
    }
  }

  get(path: string): Promise<unknown> {
    return this.call('GET', path);
  }

  /** Undefined for a 404, which is how forges say that someone is no member. */
  find(path: string): Promise<unknown> {
    return this.get(path).catch((error) => (dig(error, 'status') === 404 ? undefined : Promise.reject(error)));
  }

  /** Every page. A short one need not be the last, and some of Gitea's lists give the same page for every number. */
  async list(path: string): Promise<unknown[]> {
    const found = new Map<unknown, unknown>();
    for (let page = 1; page <= MAX_PAGES; page++) {
      const items = await this.get(`${path}?per_page=${PAGE_SIZE}&limit=${PAGE_SIZE}&page=${page}`);
      if (!Array.isArray(items)) throw new Error(`the forge's answer to GET ${path} is no list`);
      if (items.every((item) => found.has(dig(item, 'id')))) return [...found.values()];
      for (const item of items) found.set(dig(item, 'id'), item);
    }
    throw new Error(`${path} has more than ${MAX_PAGES} pages`);
  }
}
