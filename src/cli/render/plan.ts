import type { Plan } from '../../core/generated/types.js';
import { counted, printableLines } from '../../core/text.js';
import { printText, write } from '../terminal.js';

const COLOURS: [RegExp, number][] = [
  [/^(--- (a\/|\/dev\/null)|\+\+\+ (b\/|\/dev\/null))/, 1],
  [/^@@/, 36],
  [/^!/, 33],
  [/^\+/, 32],
  [/^-/, 31],
];

/** Made harmless first and coloured after, so the only escape codes are the gate's own. */
function coloured(diff: string): string {
  return printableLines(diff).replace(/^.+/gm, (line) => {
    const colour = COLOURS.find(([pattern]) => pattern.test(line))?.[1];
    return colour ? `\u001b[${colour}m${line}\u001b[0m` : line;
  });
}

export function showDiff({ diff }: { diff: string }, stream: 'stdout' | 'stderr' = 'stdout'): void {
  if (process[stream].isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb') write(stream, coloured(diff));
  else printText(stream, diff);
}

export const validLine = ({ plan }: { plan: Plan }) =>
  `Valid: ${plan.goal} (${counted(plan.files.length, 'file')}, tested by ${plan.test_command})`;
