import { refusal } from '../../core/findings.js';
import { quote } from '../../core/text.js';
import { linesOf } from '../process.js';
import { isFullId, isNullId } from './refs.js';

export interface RefUpdate {
  /** As the user named it: a ref, or something like `HEAD~1`. A server is not told. */
  source?: string;
  ref: string;
  /** Absent for a deletion. It may be a tag's id. */
  newId?: string;
  /** Absent for a new ref. It may be unknown here. */
  oldId?: string;
}

/** `<local ref> <local id> <remote ref> <remote id>`. The first may hold spaces, so it is read from the right. */
export function parsePrePush(input: string): RefUpdate[] {
  return linesOf(input).map((line) => {
    const words = line.split(' ');
    const [newId, ref, oldId] = words.splice(-3);
    return { ...updateOf(line, oldId, newId, words.length > 0 ? ref : undefined), source: words.join(' ') };
  });
}

/** `<old id> <new id> <ref>` */
export function parsePreReceive(input: string): RefUpdate[] {
  return linesOf(input).map((line) => {
    const [oldId, newId, ref, ...rest] = line.split(' ');
    return updateOf(line, oldId, newId, rest.length === 0 ? ref : undefined);
  });
}

function updateOf(line: string, oldId = '', newId = '', ref = ''): RefUpdate {
  if (!isFullId(oldId) || !isFullId(newId) || ref === '') {
    throw refusal('usage', `the hook's input has the line ${quote(line)}, which git would not write`, {
      hint: 'pass the input on as git gives it.',
    });
  }
  return { ref, newId: isNullId(newId) ? undefined : newId, oldId: isNullId(oldId) ? undefined : oldId };
}
