import { printableLines } from '../../core/text.js';

const COLOURS: [RegExp, number][] = [
  [/^(--- (a\/|\/dev\/null)|\+\+\+ (b\/|\/dev\/null))/, 1],
  [/^@@/, 36],
  [/^\+/, 32],
  [/^-/, 31],
];

/** Made harmless first and coloured after, so the only escape codes are the gate's own. */
export function terminalDiff(diff: string): string {
  const plain = printableLines(diff);
  if (!process.stdout.isTTY || process.env.NO_COLOR || process.env.TERM === 'dumb') return plain;
  return plain.replace(/^.+/gm, (line) => {
    const colour = COLOURS.find(([pattern]) => pattern.test(line))?.[1];
    return colour ? `\u001b[${colour}m${line}\u001b[0m` : line;
  });
}
