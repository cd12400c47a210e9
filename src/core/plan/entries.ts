import type { EntryForm, PlanEntry, Replacement } from '../generated/types.js';
import type { Parsed } from '../input/document.js';
import { quote } from '../text.js';

export function formOf(entry: PlanEntry): EntryForm {
  if (entry.content !== undefined) return 'content';
  return entry.replace ? 'replace' : entry.delete ? 'delete' : 'open';
}

/** Works on bytes, so that a file in another encoding keeps every byte that no `old` covers. */
export function applyReplacements(original: Buffer, replacements: Replacement[]): Parsed<Buffer> {
  const crlf = usesCrlfThroughout(original);
  const encode = (text: string) => Buffer.from(crlf ? text.replace(/(?<!\r)\n/g, '\r\n') : text);
  let bytes = original;
  for (const replacement of replacements) {
    const old = encode(replacement.old);
    const at = bytes.indexOf(old);
    if (at < 0) return { problem: `${quote(replacement.old)} does not occur` };
    if (bytes.includes(old, at + 1)) return { problem: `${quote(replacement.old)} occurs more than once` };
    bytes = Buffer.concat([bytes.subarray(0, at), encode(replacement.new), bytes.subarray(at + old.length)]);
  }
  return { value: bytes };
}

function usesCrlfThroughout(bytes: Buffer): boolean {
  return bytes.includes('\r\n') && !/(?<!\r)\n/.test(bytes.toString('latin1'));
}
