import { dig } from '../../core/input/document.js';
import { type Api, cutOff, declined, failedMidway } from '../api.js';
import { forStrictMode } from '../wire-schema.js';

export const openai: Api = {
  path: 'chat/completions',
  headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
  body({ name, prompt, schema }, { url, model, maxTokens }) {
    // OpenAI refuses max_tokens for its reasoning models, and some compatible servers read nothing else.
    const limit = /(^|\.)openai\.(azure\.)?com$/.test(url.hostname) ? 'max_completion_tokens' : 'max_tokens';
    return {
      model,
      messages: [{ role: 'user', content: prompt }],
      response_format: { type: 'json_schema', json_schema: { name, strict: true, schema: forStrictMode(schema) } },
      [limit]: maxTokens,
    };
  },
  // Ollama serves this API too, and cuts a prompt just the same.
  tokensRead: (reply) => dig(reply, 'usage', 'prompt_tokens'),
  answer(reply) {
    const choice = dig(reply, 'choices', 0);
    const finish = dig(choice, 'finish_reason');
    if (dig(choice, 'error') || finish === 'error') throw failedMidway();
    if (dig(choice, 'message', 'refusal') || finish === 'content_filter') throw declined();
    if (finish === 'length') throw cutOff();
    const content = dig(choice, 'message', 'content');
    return typeof content === 'string' ? content : dig(choice, 'message') ? '' : undefined;
  },
};
