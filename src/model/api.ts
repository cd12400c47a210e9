import { refusal } from '../core/findings.js';
import type { JsonSchema } from '../core/policy/contract-schema.js';

export interface Question {
  /** What is asked for: `plan` or `proposal`. */
  name: string;
  prompt: string;
  schema: JsonSchema;
}

export interface ModelChoice {
  url: URL;
  model: string;
  maxTokens?: number;
}

/** One wire format. */
export interface Api {
  path: string;
  headers(key: string | undefined): Record<string, string>;
  body(question: Question, choice: ModelChoice): object;
  /** Takes the text out of a reply with status 200. Undefined when the reply is not of this API. */
  answer(reply: unknown): string | undefined;
  /** How many tokens of the prompt the model read, where a server may cut it without saying so. */
  tokensRead?(reply: unknown): unknown;
}

export const cutOff = () =>
  refusal('model-no-plan', "the model's reply was cut off at its length limit", {
    hint: 'raise MODEL_MAX_TOKENS, or ask for a smaller change; "replace" entries keep a plan short.',
  });

export const declined = () => refusal('model-no-plan', 'the model refused to answer');

export const failedMidway = () =>
  refusal('model-unavailable', 'the endpoint answered with status 200, but reported an error inside', {
    hint: "look at the provider's log or status page, then try again.",
  });

/** No server has a smaller context. A lower count only means that the rest was in its cache. */
const SMALLEST_CONTEXT = 1024;

/** Code takes three to five bytes a token. A count that sits on a round context size is suspect sooner. */
export function requireWholePromptRead(prompt: string, tokens: unknown): void {
  if (typeof tokens !== 'number' || tokens < SMALLEST_CONTEXT - 8) return;
  const bytesPerToken = Buffer.byteLength(prompt.replace(/(.)\1{3,}/gs, '$1')) / tokens;
  if (bytesPerToken < ((tokens + 8) % SMALLEST_CONTEXT <= 16 ? 4.5 : 8)) return;
  throw refusal(
    'model-no-plan',
    `the model read only ${tokens} tokens of a prompt of ${Buffer.byteLength(prompt)} bytes`,
    {
      hint: 'use a model with a longer context (for Ollama, with MODEL_API=ollama), or lower MODEL_PROMPT_BYTES.',
    },
  );
}
