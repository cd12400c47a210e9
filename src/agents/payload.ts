import { dig } from '../core/input/document.js';
import { AGENTS } from './known.js';

const WRITE_TOOLS = AGENTS.flatMap(({ writeTools }) => writeTools);
const PATH_KEYS = ['file_path', 'notebook_path', 'path', 'filePath'];
const PATCH_HEADER = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

/**
 * The paths that a coding agent's tool call is about to write. Undefined for a call that writes no file: Cursor and
 * Copilot load Claude's settings too, and send every kind of call.
 */
export function pathsToWrite(payload: unknown): string[] | undefined {
  if (!WRITE_TOOLS.includes(String(dig(payload, 'tool_name')))) return undefined;
  const input = dig(payload, 'tool_input');
  const named = PATH_KEYS.map((key) => dig(input, key)).filter((path) => typeof path === 'string');
  const patch = [dig(input, 'command') ?? dig(input, 'input') ?? input]
    .flat()
    .filter((part) => typeof part === 'string');
  return [...named, ...[...patch.join('\n').matchAll(PATCH_HEADER)].map(([, path = '']) => path.trim())];
}
