import planSchema from '../../../schemas/plan.schema.json' with { type: 'json' };
import type { EntryForm } from '../generated/types.js';
import type { Contract } from './policy.js';
import type { TeamSchema } from './team-schema.js';

export type JsonSchema = Record<string, unknown>;

export function closedObject(properties: Record<string, JsonSchema>): JsonSchema {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

/**
 * The plan's schema, narrowed to one contract. Globs have no exact pattern, so they are described.
 * What the user has fixed is an `enum`, to which a server that enforces the schema holds even a weak model.
 */
export function contractSchema(
  contract: Contract,
  teamSchema: TeamSchema | null,
  { goal = '', only = [] }: { goal?: string; only?: string[] } = {},
): JsonSchema {
  const { entry, replacement } = planSchema.$defs;
  const bounded = (schema: JsonSchema) => ({ ...schema, maxLength: contract.maxContentLength });
  const forReview =
    contract.reviewPaths.length > 0
      ? `. Only if the goal needs it, and a person approves: ${contract.reviewPaths.join(' ')}`
      : '';
  const path = {
    ...entry.properties.path,
    ...(only.length > 0 && { enum: only }),
    description: `A literal path from the repository's root that these globs allow (! excludes): ${contract.paths.join(' ')}${forReview}`,
  };
  const pair = closedObject({ old: bounded(replacement.properties.old), new: bounded(replacement.properties.new) });
  const forms: Record<EntryForm, JsonSchema> = {
    content: closedObject({ path, content: bounded(entry.properties.content) }),
    replace: closedObject({ path, replace: { ...entry.properties.replace, items: pair } }),
    delete: closedObject({ path, delete: { type: 'boolean', enum: [true] } }),
    open: closedObject({ path }),
  };
  const { minLength, maxLength } = planSchema.properties.goal;
  const goalFits = [...goal].length >= minLength && [...goal].length <= maxLength;
  const allowed = contract.edits.map((form) => forms[form]);
  return {
    $schema: planSchema.$schema,
    ...closedObject({
      goal: { ...planSchema.properties.goal, ...(goalFits && { enum: [goal] }) },
      files: {
        ...planSchema.properties.files,
        maxItems: contract.maxFiles,
        items: allowed.length === 1 ? allowed[0] : { anyOf: allowed },
      },
      test_command: { type: 'string', enum: contract.tests },
    }),
    // With an $id of its own, the team's schema keeps its inner references.
    ...(teamSchema && { allOf: [{ $id: 'urn:plangate:schema:team', ...teamSchema.document }] }),
  };
}
