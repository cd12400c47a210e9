import type { ErrorObject } from 'ajv';
import { listed, quote } from '../text.js';
import type { Parsed } from './document.js';

export interface Validator<T> {
  (value: unknown): value is T;
  errors?: ErrorObject[] | null;
}

/** Passes on an earlier problem, or words the schema's: the key, the value and what was wanted. */
export function validated<T>(parsed: Parsed, validate: Validator<T>): Parsed<T> {
  if (parsed.problem !== undefined) return parsed;
  const { value } = parsed;
  if (validate(value)) return { value };
  const [error] = validate.errors ?? [];
  return { problem: `is not valid: ${error ? explain(error) : 'it does not match its schema'}` };
}

function explain(error: ErrorObject): string {
  const { keyword, params, data, parentSchema } = error;
  const key = keyName(error.instancePath);
  const described = parentSchema?.description;
  switch (keyword) {
    case 'additionalProperties': {
      const known = listed(Object.keys(parentSchema?.properties ?? {}), 30);
      return `${key} has the unknown key ${quote(params.additionalProperty)}; the keys are ${known}`;
    }
    case 'required':
    case 'dependentRequired':
      return `${key} lacks the key ${quote(params.missingProperty)}`;
    case 'type':
      return `${key} is ${quote(data)}; wanted ${[params.type].flat().map(withArticle).join(' or ')}`;
    case 'const':
      return `${key} is ${quote(data)}; wanted ${quote(params.allowedValue)}`;
    case 'enum':
      return `${key} is ${quote(data)}; wanted one of ${listed(params.allowedValues.map(quote))}`;
    case 'pattern':
      return `${key} ${error.propertyName ? 'has the name' : 'is'} ${quote(data)}; wanted ${described ?? `a match for ${params.pattern}`}`;
    default: {
      const wanted =
        keyword.endsWith('Properties') && described
          ? `wanted ${described}`
          : `it ${error.message?.replace('NOT', 'not')}`;
      return `${key} is ${quote(data)}; ${wanted}`;
    }
  }
}

const withArticle = (type: string) => `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`;

function keyName(pointer: string): string {
  return pointer === ''
    ? 'the top level'
    : pointer
        .slice(1)
        .replace(/\/(\d+)(?=\/|$)/g, '[$1]')
        .replaceAll('/', '.');
}
