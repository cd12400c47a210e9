import { refusal } from '../../core/findings.js';
import { dig } from '../../core/input/document.js';
import { type Api, cutOff, declined } from '../api.js';

const DEFAULT_MAX_TOKENS = 16_000;

export const anthropic: Api = {
  path: 'messages',
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  body: ({ prompt, schema }, { model, maxTokens = DEFAULT_MAX_TOKENS }) => ({
    model,
    max_tokens: maxTokens,
    messages: [{ role: 'user', content: prompt }],
    output_config: { format: { type: 'json_schema', schema } },
  }),
  answer(reply) {
    const stop = dig(reply, 'stop_reason');
    if (stop === 'refusal') throw declined();
    if (stop === 'max_tokens' || stop === 'model_context_window_exceeded') throw cutOff();
    if (stop === 'schema_enforcement_failed')
      throw refusal('model-no-plan', "the endpoint could not hold the model's reply to the schema", {
        hint: 'try again, or use another model.',
      });
    const blocks = dig(reply, 'content');
    if (!Array.isArray(blocks)) return undefined;
    return blocks.flatMap((block) => (dig(block, 'type') === 'text' ? dig(block, 'text') : [])).join('');
  },
};
