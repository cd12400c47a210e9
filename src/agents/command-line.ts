/**
 * Whether the user gave the agent a prompt, or a subcommand that wants none. A word after a flag counts as its value,
 * unless the flag is one of `switches`.
 */
export function hasOperand(args: string[], switches: string[]): boolean {
  const takesValue = (word = '') => word.startsWith('-') && !word.includes('=') && !switches.includes(word);
  return args.some((word, index) => word === '--' || (!word.startsWith('-') && !takesValue(args[index - 1])));
}

export const hasFlag = (args: string[], ...flags: string[]) =>
  args.some((word) => flags.includes(word.replace(/=.*/s, '')));
