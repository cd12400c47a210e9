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
