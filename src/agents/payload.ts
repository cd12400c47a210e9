import { resolve } from 'node:path';
import { refusal } from '../core/findings.js';
import { dig, parseJson } from '../core/input/document.js';
import { AGENTS } from './known.js';

const PATH_KEYS = ['file_path', 'notebook_path', 'path', 'filePath'];
const PATCH_HEADER = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

/**
 * The paths that a coding agent's tool call is about to write. Undefined for a write that names none. A call that is
 * no write gives an empty list: Cursor and Copilot load Claude's settings too, and send every kind of call.
 */
export async function pathsToWrite(payload: unknown, cwd: string): Promise<string[] | undefined> {
  const tool = String(dig(payload, 'tool_name'));
  const agent = AGENTS.find(({ writeTools }) => writeTools.includes(tool));
  if (!agent) return [];
  const input = dig(payload, 'tool_input');
  const paths = pathsIn(input);
  const resolved = await Promise.all(paths.map((path) => agent.resolvePath?.(path, { tool, cwd, input }) ?? path));
  return paths.length > 0 ? resolved.flat() : undefined;
}

function pathsIn(input: unknown): string[] {
  const named = PATH_KEYS.map((key) => dig(input, key)).filter((path) => typeof path === 'string');
  const patch = [dig(input, 'command') ?? dig(input, 'input') ?? dig(input, 'patchText') ?? input]
    .flat()
    .filter((part) => typeof part === 'string');
  return [...named, ...[...patch.join('\n').matchAll(PATCH_HEADER)].map(([, path = '']) => path.trim())];
}

/** What an agent sent to a hook, and the folder that it works in. */
export function hookMessage(input: Buffer, cwd: string): { message: unknown; folder: string } {
  const { value, problem } = parseJson(input);
  if (problem !== undefined) throw refusal('usage', `the agent's message ${problem}`);
  return { message: value, folder: resolve(cwd, String(dig(value, 'cwd') ?? '.')) };
}

/**
 * Whether the agent stops to ask its user something. Once there is work, a question at the end of a summary is
 * mostly an offer of more, so then the whole message must be questions.
 */
export function waitsForAnswer(message: unknown, hasWork: boolean): boolean {
  const said = dig(message, 'last_assistant_message') ?? dig(message, 'prompt_response');
  if (typeof said !== 'string') return false;
  const isQuestion = (text: string) => /[?？؟][*_"')]*$/.test(text.trim());
  const sentences = said.split(/(?<=[.!?])\s+|\n+/).filter((text) => text.trim() !== '');
  return hasWork ? sentences.length > 0 && sentences.every(isQuestion) : sentences.some(isQuestion);
}
