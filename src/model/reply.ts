import { refusal } from '../core/findings.js';
import { parseJsonText } from '../core/input/document.js';

const THINK_END = '</think>';

const withoutFence = (text: string) => /^(`{3,})[\w-]*[ \t]*\r?\n(.*)\1$/s.exec(text.trim())?.[2] ?? text;

/** Parses first and unwraps only if that fails, since a file's content can hold a fence or a think tag too. */
export function jsonInReply(text: string): unknown {
  const afterThinking = text.includes(THINK_END) ? text.slice(text.indexOf(THINK_END) + THINK_END.length) : text;
  for (const candidate of new Set([text, withoutFence(text), afterThinking, withoutFence(afterThinking)])) {
    const { problem, value } = parseJsonText(candidate);
    if (problem === undefined) return value;
  }
  throw refusal('model-no-plan', `the model's reply is ${text.trim() === '' ? 'empty' : 'not one JSON value'}`, {
    hint: 'use a model that supports JSON Schema output.',
  });
}
