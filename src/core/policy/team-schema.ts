import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import standalone from 'ajv/dist/standalone/index.js';
import { messageOf } from '../findings.js';
import { dig, isRecord, type Parsed, parseJson } from '../input/document.js';
import type { Validator } from '../input/validation.js';

export interface TeamSchema {
  document: Record<string, unknown>;
  validate: Validator<unknown>;
}

/** The only schema compiled at run time. It comes from the target, like the policy. */
export function compileTeamSchema(bytes: Uint8Array): Parsed<TeamSchema & { code(): string }> {
  const parsed = parseJson(bytes);
  if (parsed.problem !== undefined) return parsed;
  const document = parsed.value;
  if (!isRecord(document)) return { problem: 'is not a JSON Schema object' };
  // An asynchronous validator returns a promise, which would read as a pass.
  if (document.$async) return { problem: 'uses $async' };
  const options = {
    strict: false,
    verbose: true,
    validateFormats: false,
    logger: false,
    code: { source: true },
  } as const;
  const ajv = String(dig(document, '$schema')).includes('draft-07') ? new Ajv(options) : new Ajv2020(options);
  try {
    const validate = ajv.compile(document);
    return { value: { document, validate, code: () => (standalone.default ?? standalone)(ajv, validate) } };
  } catch (error) {
    return { problem: `is not a usable JSON Schema: ${messageOf(error)}` };
  }
}
