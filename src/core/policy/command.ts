import { refusal } from '../findings.js';
import type { Parsed } from '../input/document.js';
import { quote } from '../text.js';

export type Argv = [program: string, ...args: string[]];

const SHELL_OPERATORS = '|&;<>()$`\n\r';

/** Splits into arguments as a shell would, but expands nothing and refuses what only a shell could run. */
export function splitCommand(command: string): Parsed<Argv> {
  if (command.includes('\0')) return { problem: 'holds a NUL character' };
  const words: string[] = [];
  let word: string | undefined;
  let openQuote = '';
  for (let at = 0; at < command.length; at++) {
    const character = command.charAt(at);
    const next = command.charAt(at + 1);
    if (character === openQuote) {
      openQuote = '';
    } else if (character === '\\' && next && (openQuote === '' || (openQuote === '"' && '"\\$`'.includes(next)))) {
      word = (word ?? '') + command.charAt(++at);
    } else if (openQuote) {
      word += character;
    } else if (character === '"' || character === "'") {
      openQuote = character;
      word ??= '';
    } else if (SHELL_OPERATORS.includes(character)) {
      return { problem: `needs a shell for ${quote(character)}, and none is used: quote it, or call a script` };
    } else if (character === ' ' || character === '\t') {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      word = (word ?? '') + character;
    }
  }
  if (openQuote) return { problem: `has a ${openQuote} that is never closed` };
  const [program, ...args] = word === undefined ? words : [...words, word];
  if (!program) return { problem: 'names no program' };
  if (/^\w+=/.test(program)) return { problem: 'starts with a variable, which needs a shell: put `env` before it' };
  return { value: [program, ...args] };
}

export function argvOf(command: string): Argv {
  const split = splitCommand(command);
  if (split.problem !== undefined) throw refusal('usage', `the command ${quote(command)} ${split.problem}`);
  return split.value;
}
