import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser';
import { LIMITS } from '../limits.js';
import { quote } from '../text.js';

/** A value, or what is wrong with the text, worded to follow the document's name. */
export type Parsed<T = unknown> = { value: T; problem?: undefined } | { problem: string; value?: undefined };

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function decodeText(bytes: Uint8Array): Parsed<string> {
  const problem = 'is not UTF-8 text: save it as UTF-8';
  // UTF-16 without a byte-order mark is valid UTF-8, full of NULs.
  if (bytes.includes(0)) return { problem };
  try {
    return { value: utf8.decode(bytes) };
  } catch {
    return { problem };
  }
}

export function parseJson(bytes: Uint8Array): Parsed {
  const text = decodeText(bytes);
  return text.problem === undefined ? parseJsonText(text.value) : text;
}

export function parseJsonText(text: string): Parsed {
  const plain = plainlyValid(text);
  if (plain) return plain;
  const problem = text.trim() === '' ? 'is empty' : firstJsonFault(text);
  return problem === undefined ? { value: JSON.parse(text) } : { problem };
}

/** Most documents are small and were written by the gate. One that prints back as it is has no key twice. */
function plainlyValid(text: string): Parsed | undefined {
  if (text.length > LIMITS.documentValues || text.split(/[[{]/).length > LIMITS.nesting) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return text.trimEnd() === JSON.stringify(value, null, text[1] === '\n' ? 2 : 0) ? { value } : undefined;
  } catch {
    return undefined;
  }
}

class JsonFault extends Error {}

/**
 * JSON.parse names no place for some faults, has no bound on nesting, and lets the last of two equal keys
 * win, so that a reviewer and the gate could read different things.
 */
function firstJsonFault(text: string): string | undefined {
  const openKeys: Set<string>[] = [];
  let values = 0;
  const stop = (what: string, line: number, column: number): never => {
    throw new JsonFault(`${what} at line ${line + 1}, column ${column + 1}`);
  };
  const count = (line: number, column: number) => {
    if (++values > LIMITS.documentValues) stop(`has more than ${LIMITS.documentValues} values`, line, column);
  };
  const open = (_offset: number, _length: number, line: number, column: number) => {
    count(line, column);
    if (openKeys.push(new Set()) > LIMITS.nesting) stop(`nests deeper than ${LIMITS.nesting} levels`, line, column);
  };
  const close = () => void openKeys.pop();
  try {
    visit(
      text,
      {
        onObjectBegin: open,
        onArrayBegin: open,
        onObjectEnd: close,
        onArrayEnd: close,
        onLiteralValue: (_value, _offset, _length, line, column) => count(line, column),
        onObjectProperty(key, _offset, _length, line, column) {
          if (openKeys.at(-1)?.has(key)) stop(`repeats the key ${quote(key)}`, line, column);
          openKeys.at(-1)?.add(key);
        },
        onError: (code, offset, _length, line, column) =>
          stop(`is not valid JSON: ${syntaxCause(code, text, offset)}`, line, column),
      },
      { disallowComments: true },
    );
    return undefined;
  } catch (error) {
    if (error instanceof JsonFault) return error.message;
    throw error;
  }
}

function syntaxCause(code: ParseErrorCode, text: string, offset: number): string {
  const found = text[offset];
  if (found === undefined) return 'the text ends too early';
  if (']}'.includes(found) && text.slice(0, offset).trimEnd().endsWith(','))
    return 'a trailing comma before the bracket';
  const name = printParseErrorCode(code);
  if (name === 'InvalidCommentToken') return 'a comment';
  if (name === 'InvalidSymbol')
    return `unexpected ${quote(found)} (U+${found.charCodeAt(0).toString(16).padStart(4, '0').toUpperCase()})`;
  return name.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads into a value of unknown shape; undefined where the way ends. */
export function dig(value: unknown, ...keys: (string | number)[]): unknown {
  return keys.reduce(
    (inner, key) =>
      typeof inner === 'object' && inner !== null && Object.hasOwn(inner, key) ? Reflect.get(inner, key) : undefined,
    value,
  );
}
