import { isRecord } from '../core/input/document.js';
import type { JsonSchema } from '../core/policy/contract-schema.js';

/**
 * The part of a schema that every API accepts. Limits and patterns get a 400 from some, and make others drop the
 * whole schema in silence. The prompt has them, and the gate enforces them.
 */
export function wireSchema({ type, description, enum: values, properties, items, anyOf }: JsonSchema): JsonSchema {
  const wire: JsonSchema = { type, description, enum: values };
  if (isRecord(properties)) {
    const inner = Object.entries(properties).map(([name, schema]) => [name, wireSchema(schema as JsonSchema)]);
    Object.assign(wire, {
      properties: Object.fromEntries(inner),
      required: Object.keys(properties),
      additionalProperties: false,
    });
  }
  if (isRecord(items)) wire.items = wireSchema(items);
  if (Array.isArray(anyOf)) wire.anyOf = anyOf.map(wireSchema);
  return wire;
}

/** OpenAI's strict mode refuses a quote in an `enum`, and branches of an `anyOf` that begin with the same key. */
export function forStrictMode(schema: JsonSchema, isBranch = false): JsonSchema {
  const { enum: values, properties, items, anyOf } = schema;
  const strict = { ...schema };
  if (Array.isArray(values) && values.some((value) => /["\\\n]/.test(String(value))))
    Object.assign(strict, { enum: undefined, description: `Exactly one of: ${JSON.stringify(values)}` });
  if (isRecord(properties)) {
    const inner = Object.entries(properties).map(([name, part]) => [name, forStrictMode(part as JsonSchema)] as const);
    if (isBranch) inner.reverse();
    Object.assign(strict, { properties: Object.fromEntries(inner), required: inner.map(([name]) => name) });
  }
  if (isRecord(items)) strict.items = forStrictMode(items);
  if (Array.isArray(anyOf)) strict.anyOf = anyOf.map((branch) => forStrictMode(branch, true));
  return strict;
}
