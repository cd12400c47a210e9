// Only the loader is used. cosmiconfig's explorer would execute config files.
import { defaultLoaders } from 'cosmiconfig';
import { messageOf } from '../findings.js';
import { LIMITS } from '../limits.js';
import { dig, type Parsed } from './document.js';

export function parseYaml(text: string): Parsed {
  try {
    const value: unknown = defaultLoaders['.yaml']('policy', text);
    if (value === undefined || value === null) return { problem: 'is empty' };
    return expandsTooFar(value) ? { problem: 'nests too deeply or expands too far' } : { value };
  } catch (error) {
    const line = dig(error, 'mark', 'line');
    const place =
      typeof line === 'number' ? ` at line ${line + 1}, column ${Number(dig(error, 'mark', 'column')) + 1}` : '';
    return { problem: `is not valid YAML: ${dig(error, 'reason') ?? messageOf(error)}${place}` };
  }
}

/** Aliases let a few lines stand for a huge or endless document. */
function expandsTooFar(document: unknown): boolean {
  let values = 0;
  const exceeds = (value: unknown, depth: number): boolean =>
    ++values > LIMITS.documentValues ||
    depth > LIMITS.nesting ||
    (typeof value === 'object' && value !== null && Object.values(value).some((inner) => exceeds(inner, depth + 1)));
  return exceeds(document, 0);
}
