import { dig } from '../../core/input/document.js';
import { type Api, cutOff } from '../api.js';

const ROOM_FOR_REPLY = 8192;
const BYTES_PER_TOKEN = 3;

export const ollama: Api = {
  path: 'api/chat',
  headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
  body({ prompt, schema }, { model, maxTokens }) {
    // Ollama silently drops what does not fit its context, and its default is as low as 4k.
    const tokens = Buffer.byteLength(prompt) / BYTES_PER_TOKEN + (maxTokens ?? ROOM_FOR_REPLY);
    return {
      model,
      messages: [{ role: 'user', content: prompt }],
      stream: false,
      format: schema,
      options: { num_ctx: Math.ceil(tokens / 4096) * 4096, num_predict: maxTokens },
    };
  },
  tokensRead: (reply) => dig(reply, 'prompt_eval_count'),
  answer(reply) {
    if (dig(reply, 'done_reason') === 'length' || dig(reply, 'done') === false) throw cutOff();
    const content = dig(reply, 'message', 'content');
    return typeof content === 'string' ? content : undefined;
  },
};
