import { resolve } from 'node:path';
import { refusal } from '../core/findings.js';
import { decodeText } from '../core/input/document.js';
import { LIMITS, tooLarge } from '../core/limits.js';
import { userEnvironment } from '../system/environment.js';
import { runProcess } from '../system/process.js';
import type { RequestScope } from '../system/request.js';
import type { Question } from './api.js';
import { jsonInReply } from './reply.js';
import { type Endpoint, isModelSet, type LocalCommand, modelSettings, shownUrl } from './settings.js';
import { wireSchema } from './wire-schema.js';

/** The one model call. Gives the reply's JSON, of any shape. */
export async function askModel(request: RequestScope, question: Question): Promise<unknown> {
  const { progress } = request.listener;
  const settings = modelSettings();
  if ('argv' in settings) {
    progress(`Asking ${settings.argv[0]} for a ${question.name}`);
    return jsonInReply(await runCommand(request, settings, question.prompt));
  }
  progress(`Asking ${settings.model} at ${settings.url.host} for a ${question.name}`);
  const { post } = await import('./http.js');
  return jsonInReply(await post(request, settings, bodyOf(question, settings), question.prompt));
}

/** What `askModel` would send to an endpoint, if one is set. */
export function requestFor(question: Question): { url: string; body: object } | undefined {
  const settings = isModelSet() ? modelSettings() : undefined;
  return settings && 'url' in settings ? { url: shownUrl(settings.url), body: bodyOf(question, settings) } : undefined;
}

const bodyOf = (question: Question, endpoint: Endpoint) =>
  endpoint.api.body({ ...question, schema: wireSchema(question.schema) }, endpoint);

async function runCommand(
  request: RequestScope,
  { argv: [program, ...args], timeoutSeconds }: LocalCommand,
  prompt: string,
): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  const { startError, timedOut, exitCode } = await request.temp.withFolder((cwd) => {
    return runProcess(request, {
      argv: [program.includes('/') ? resolve(program) : program, ...args],
      cwd,
      env: userEnvironment(),
      input: prompt,
      timeoutSeconds,
      watch(chunk, stream) {
        if (stream === 'stdout') size += chunk.length;
        if (stream === 'stdout' && size <= LIMITS.modelReplyBytes) chunks.push(chunk);
        return size <= LIMITS.modelReplyBytes;
      },
    });
  });
  if (size > LIMITS.modelReplyBytes) throw tooLarge("the model's reply", LIMITS.modelReplyBytes);
  if (timedOut || exitCode !== 0) {
    const what = startError
      ? `could not start: ${startError}`
      : timedOut
        ? `did not answer in ${timeoutSeconds} seconds`
        : `failed with exit ${exitCode}`;
    throw refusal('model-unavailable', `MODEL_COMMAND (${program}) ${what}`, {
      hint: 'pipe `gate plan GOAL --print-prompt` into it, in an empty folder, to see what it says.',
    });
  }
  const text = decodeText(Buffer.concat(chunks));
  if (text.problem !== undefined) throw refusal('model-no-plan', "the model's reply is not UTF-8 text");
  return text.value;
}
