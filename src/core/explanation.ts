import { EXIT, FINDING_CODES, NOTE_CODES } from './codes.js';
import type { Report } from './findings.js';
import { refusal, report } from './findings.js';
import { MEANINGS } from './meanings.js';
import { listed, quote } from './text.js';

export interface Explanation {
  code: string;
  /** 0 for a note. */
  exit: number;
  meaning: string;
  hint: string;
}

export const EXPLANATIONS: Explanation[] = [
  ...Object.entries(FINDING_CODES).map(([code, { exit, hint }]) => ({ code, exit, hint })),
  ...Object.entries(NOTE_CODES).map(([code, hint]) => ({ code, exit: EXIT.accepted, hint })),
].map((entry) => ({ ...entry, meaning: MEANINGS[entry.code as keyof typeof MEANINGS] }));

export const EXIT_NAMES = ['a note, which decides nothing', 'refused', 'could not decide', 'refused as hostile'];

/** A code may be pasted with the brackets that a message puts around it. */
export function explain(given: string): Report<{ explanation: Explanation }> {
  const code = given.replace(/^\[|\]$/g, '').toLowerCase();
  const explanation = EXPLANATIONS.find((entry) => entry.code === code);
  if (explanation) return report({}, { explanation });
  const words = code.split(/\W+/);
  const near = EXPLANATIONS.map((entry) => entry.code).filter((other) =>
    other.split('-').some((word) => words.includes(word)),
  );
  throw refusal('usage', `there is no code ${quote(given)}`, {
    hint:
      near.length > 0
        ? `try one of ${listed(near)}.`
        : "a code is the word in brackets at the end of a message's first line.",
  });
}
