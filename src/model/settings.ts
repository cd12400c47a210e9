import { unescape as percentDecoded } from 'node:querystring';
import { refusal } from '../core/findings.js';
import { type Argv, splitCommand } from '../core/policy/command.js';
import { listed, quote } from '../core/text.js';
import type { Api, ModelChoice } from './api.js';
import { anthropic } from './apis/anthropic.js';
import { ollama } from './apis/ollama.js';
import { openai } from './apis/openai.js';

// Only the environment chooses the model, so that a repository can't redirect a key.

const APIS = new Map(Object.entries({ openai, anthropic, ollama }));

export interface Endpoint extends ModelChoice {
  api: Api;
  key?: string;
  /** The header for a user and a password in the URL. */
  login?: string;
  timeoutSeconds: number;
}

export interface LocalCommand {
  argv: Argv;
  timeoutSeconds: number;
}

const variable = (name: string) => process.env[name]?.trim() || undefined;

export const isModelSet = () => Boolean(variable('MODEL_COMMAND') ?? variable('MODEL_BASE_URL'));

export const promptBudget = () => wholeNumber('MODEL_PROMPT_BYTES', 8_000_000);

/** Without what may be secret: a password or a query. */
export const shownUrl = (url: URL) => url.origin + url.pathname;

export function modelSettings(): Endpoint | LocalCommand {
  const timeoutSeconds = wholeNumber('MODEL_TIMEOUT_SECONDS', 86_400) ?? 1800;
  const command = variable('MODEL_COMMAND');
  if (command === undefined) return { ...endpoint(), timeoutSeconds };
  const split = splitCommand(command);
  if (split.problem !== undefined) throw unusable(`MODEL_COMMAND ${split.problem}`, 'correct MODEL_COMMAND.');
  return { argv: split.value, timeoutSeconds };
}

function endpoint(): Omit<Endpoint, 'timeoutSeconds'> {
  const [base, model, key] = ['MODEL_BASE_URL', 'MODEL_NAME', 'MODEL_API_KEY'].map(variable);
  if (!base)
    throw unusable(
      'no model is set',
      'set MODEL_BASE_URL and MODEL_NAME, or MODEL_COMMAND. `gate run --plan FILE` and `gate start` need no model.',
    );
  const url = URL.canParse(base) ? new URL(base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw unusable('MODEL_BASE_URL is not an http or https address', 'write it like http://localhost:8080/v1.');
  if (!model) throw unusable('MODEL_NAME is not set', "set it to the model's name at that endpoint.");
  if (key && !/^[\x20-\x7e]+$/.test(key))
    throw unusable('MODEL_API_KEY holds a character that no header can carry', 'copy the key again.');
  const apiName = variable('MODEL_API') ?? 'openai';
  const api = APIS.get(apiName.toLowerCase());
  if (!api) throw unusable(`MODEL_API is ${quote(apiName)}`, `set it to one of ${listed([...APIS.keys()])}.`);
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${api.path}`;
  const user = url.username || url.password ? percentDecoded(`${url.username}:${url.password}`) : undefined;
  if (user && api.headers(key).authorization)
    throw unusable(
      'MODEL_BASE_URL holds a password, and MODEL_API_KEY needs the same header',
      'keep only one of them.',
    );
  const login = user && `Basic ${Buffer.from(user).toString('base64')}`;
  return { api, url, model, key, login, maxTokens: wholeNumber('MODEL_MAX_TOKENS', 10_000_000) };
}

function wholeNumber(name: string, most: number): number | undefined {
  const text = variable(name);
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw unusable(`${name} is ${quote(text)}`, `set it to a whole number from 1 to ${most}.`);
}

const unusable = (message: string, hint: string) => refusal('model-unavailable', message, { hint });
