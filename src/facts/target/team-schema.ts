import { createRequire } from 'node:module';
import { compileFunction } from 'node:vm';
import type { Parsed } from '../../core/input/document.js';
import { parseJson } from '../../core/input/document.js';
import { sha256 } from '../../core/objects/ids.js';
import type { TeamSchema } from '../../core/policy/team-schema.js';
import { recallValue, rememberValue } from '../../system/cache.js';
import { GATE_SCRIPT } from '../../system/package.js';

/** Loading the compiler takes longer than a whole hook, so a hook may use the code that it gave last time. */
export async function teamSchemaFrom(bytes: Buffer, mayRemember: boolean): Promise<Parsed<TeamSchema>> {
  const key = sha256(bytes);
  const code = mayRemember ? recallValue<string>('schemas', key) : undefined;
  if (code !== undefined) {
    const module = { exports: {} as TeamSchema['validate'] };
    compileFunction(code, ['module', 'require'])(module, createRequire(GATE_SCRIPT));
    return { value: { document: parseJson(bytes).value as TeamSchema['document'], validate: module.exports } };
  }
  const { compileTeamSchema } = await import('../../core/policy/team-schema.js');
  const compiled = compileTeamSchema(bytes);
  if (mayRemember && compiled.value) rememberValue('schemas', key, compiled.value.code());
  return compiled;
}
