import type { CommitStyle } from '../generated/types.js';
import { shorten, singleLine } from '../text.js';

/** What commitlint's conventional preset allows. */
const MAX_HEADER_LENGTH = 100;

/** A message in the team's style. `committer` is `Name <address>`. */
export function commitMessage(subject: string, { prefix, signOff }: CommitStyle, committer: string): string {
  const line = singleLine(subject);
  const header = prefix ? shorten(prefix + afterPrefix(line), MAX_HEADER_LENGTH - 1) : line;
  return signOff ? `${header}\n\nSigned-off-by: ${committer}\n` : `${header}\n`;
}

/** Lower case at the start, an acronym included, and no full stop at the end. */
const afterPrefix = (subject: string) =>
  subject.replace(/^\P{L}*\p{Lu}+/u, (start) => start.toLowerCase()).replace(/(?<=[^. ])[. ]+$/, '');
