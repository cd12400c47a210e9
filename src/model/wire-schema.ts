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
