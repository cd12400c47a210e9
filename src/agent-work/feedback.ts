import { EXIT, FINDING_CODES } from '../core/codes.js';
import type { Finding } from '../core/findings.js';
import { counted, printableLines, shorten } from '../core/text.js';

const MAX_FINDINGS = 10;
const MAX_EXCERPT = 1500;
/** Feedback travels in a variable and an argument, and Linux allows each 128 KiB. */
const MAX_REFUSAL = 8000;
export const MAX_FEEDBACK = 20_000;

/** Undefined if the work itself was not at fault, as after an interrupt. */
export function refusalInWords(findings: readonly Finding[]): string | undefined {
  const ofWork = findings.filter(({ code }) => FINDING_CODES[code].exit !== EXIT.undecided && code !== 'agent-failed');
  const lines = ofWork
    .slice(0, MAX_FINDINGS)
    .flatMap(({ code, message, test, path, state, excerpt, hint }) => [
      `- ${message} [${code}]`,
      ...[[test ?? path, state].filter(Boolean).join(': '), excerpt?.slice(-MAX_EXCERPT), `Hint: ${hint}`].flatMap(
        (text) => (text ? text.replace(/^/gm, '  ') : []),
      ),
    ]);
  if (ofWork.length > MAX_FINDINGS) lines.push(`- and ${counted(ofWork.length - MAX_FINDINGS, 'more finding')}`);
  return lines.length > 0 ? shorten(lines.join('\n'), MAX_REFUSAL) : undefined;
}

/** What an agent that goes on is told besides the goal. */
export function feedbackFor(refusal: string | undefined, given: string | undefined): string {
  const parts = [
    refusal && `gate refused the last attempt:\n${refusal}`,
    given && `Feedback on the work so far:\n${given}`,
  ];
  return printableLines(parts.filter(Boolean).join('\n\n'));
}
