import { EnvHttpProxyAgent, request as send } from 'undici';
import { Refusal, refusal } from '../core/findings.js';
import { dig, parseJson } from '../core/input/document.js';
import { LIMITS } from '../core/limits.js';
import { counted } from '../core/text.js';
import { readAtMost } from '../system/input.js';
import type { RequestScope } from '../system/request.js';
import { failedMidway, requireWholePromptRead } from './api.js';
import { type Endpoint, shownUrl } from './settings.js';

// No message here repeats the reply: a server may echo the key or the prompt in it.

const NO_CREDIT =
  /insufficient_quota|exceeded your current quota|credit.balance|billing_hard_limit|spend(ing)?.limit|usage.limit/i;

const CHECK_THE_URL =
  'check MODEL_BASE_URL and MODEL_API: the URL is used as given, and most endpoints need /v1 at its end.';

/** Exactly one request. undici's `request` neither retries nor follows a redirect. */
export async function post(request: RequestScope, endpoint: Endpoint, body: object, prompt: string): Promise<string> {
  const { api, url, key, login, timeoutSeconds } = endpoint;
  const deadline = AbortSignal.timeout(timeoutSeconds * 1000);
  let dispatcher: EnvHttpProxyAgent | undefined;
  try {
    dispatcher = new EnvHttpProxyAgent({ proxyTunnel: false });
    const response = await send(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(login && { authorization: login }), ...api.headers(key) },
      // Behind a proxy, undici drops the dispatcher's own.
      headersTimeout: 0,
      bodyTimeout: 0,
      body: JSON.stringify(body),
      signal: AbortSignal.any([request.signal, deadline]),
      dispatcher,
    });
    const bytes = await readAtMost(request, response.body, LIMITS.modelReplyBytes, "the model's reply");
    return answerIn(endpoint, prompt, response.statusCode, response.headers['retry-after'], bytes);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (deadline.aborted)
      throw unavailable(url, `did not answer in ${timeoutSeconds} seconds`, 'raise MODEL_TIMEOUT_SECONDS.', error);
    const cause = dig(error, 'code') ?? 'the connection failed';
    throw unavailable(
      url,
      `could not be reached (${cause})`,
      'check MODEL_BASE_URL, that the server runs, and HTTPS_PROXY and NO_PROXY.',
      error,
    );
  } finally {
    await dispatcher?.destroy();
  }
}

function answerIn(
  { api, url, key, login }: Endpoint,
  prompt: string,
  status: number,
  retryAfter: unknown,
  bytes: Buffer,
): string {
  const reply = parseJson(bytes).value;
  if (status === 200) requireWholePromptRead(prompt, api.tokensRead?.(reply));
  const says = (pattern: RegExp) => pattern.test(bytes.toString('utf8', 0, 4096));
  const fail = (what: string, hint: string) => unavailable(url, `${what} (status ${status})`, hint);
  if (status >= 300 && status < 400)
    throw fail('redirects elsewhere, and a key is never sent on', 'set MODEL_BASE_URL to the final address.');
  if (status === 402 || ([400, 429].includes(status) && says(NO_CREDIT)))
    throw fail(
      'says that the account has no credit or quota left',
      "check the account's billing and its spending limit. Waiting will not help.",
    );
  if (status === 429) throw fail('is limiting the rate of requests', `try again ${waitFor(retryAfter)}.`);
  if (status === 401 || (status === 403 && reply))
    throw fail(
      key || login ? 'did not accept the key' : 'wants a key',
      login ? 'check the password in MODEL_BASE_URL.' : 'check MODEL_API_KEY.',
    );
  if (status === 404 || status === 405)
    throw fail('has no such route or model', `check MODEL_NAME. Then ${CHECK_THE_URL}`);
  if (reply === undefined && says(/^\s*</))
    throw fail('answered with a web page, as a proxy or a login would', `check your proxy. Then ${CHECK_THE_URL}`);
  if (status === 413 || (status === 400 && says(/context.(length|size|window)|too long/i))) {
    throw fail('finds the prompt too long', 'lower MODEL_PROMPT_BYTES, or name fewer files.');
  }
  if (status >= 500) throw fail('failed on its own side', `try again ${waitFor(retryAfter)}.`);
  if (status >= 400) {
    throw fail(
      'rejected the request',
      'check MODEL_NAME and MODEL_API; the model must support JSON Schema output. `gate plan GOAL --print-prompt --json` shows the request.',
    );
  }
  if (dig(reply, 'error') || dig(reply, 0, 'error')) throw failedMidway();
  const answer = api.answer(reply);
  if (answer === undefined) throw fail('did not answer in the format of this API', CHECK_THE_URL);
  return answer;
}

function waitFor(retryAfter: unknown): string {
  const text = String(retryAfter);
  const seconds = /^\d+$/.test(text) ? Number(text) : Math.ceil((Date.parse(text) - Date.now()) / 1000);
  return seconds >= 0 ? `in ${counted(seconds, 'second')}, as its Retry-After asks` : 'later';
}

const unavailable = (url: URL, what: string, hint: string, cause?: unknown) =>
  refusal('model-unavailable', `${shownUrl(url)} ${what}`, { hint, cause });
