// Turns schemas/ into types and precompiled validators, so that no hook pays for compiling a schema.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import Ajv2020 from 'ajv/dist/2020.js';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { compile } from 'json-schema-to-typescript';

const OUTPUT = 'src/core/generated';
const LENGTH_HELPER = 'ajv/dist/runtime/ucs2length';
const VALIDATED = ['policy', 'plan', 'envelope', 'receipt', 'approval', 'proposal', 'decision'];

/** One document with local references, so that a type which two schemas share is declared once. */
function combine(schemas) {
  const localise = (name) => (key, value) => {
    if (key === '$id' || (key === '$schema' && typeof value === 'string')) return undefined;
    if (value?.$ref === undefined) return value;
    const [, other = name, pointer = ''] = /^(?:urn:plangate:schema:(\w+):v1)?(?:#(.*))?$/.exec(value.$ref);
    return { $ref: `#/properties/${other}${pointer}` };
  };
  const entries = Object.entries(schemas).map(([name, schema]) => [
    name,
    JSON.parse(JSON.stringify(schema, localise(name))),
  ]);
  return { type: 'object', properties: Object.fromEntries(entries) };
}

function writeValidator(name, schema) {
  const ajv = new Ajv2020({
    code: { source: true, esm: true },
    verbose: true,
    useDefaults: true,
    strictTypes: false,
    inlineRefs: false,
  });
  // Even as a module, ajv's output loads its one helper with require().
  const code = standaloneCode(ajv, ajv.compile(schema)).replace(`require("${LENGTH_HELPER}")`, 'lengthHelper');
  writeFileSync(`${OUTPUT}/${name}.js`, `import lengthHelper from '${LENGTH_HELPER}.js';\n${code}`);
  writeFileSync(
    `${OUTPUT}/${name}.d.ts`,
    `import type { Validator } from '../input/validation.js';
import type { ${schema.title} } from './types.js';
export declare const validate: Validator<${schema.title}>;\n`,
  );
}

export async function generate() {
  const schemas = Object.fromEntries(
    readdirSync('schemas').map((file) => [file.split('.')[0], JSON.parse(readFileSync(`schemas/${file}`, 'utf8'))]),
  );
  mkdirSync(OUTPUT, { recursive: true });
  for (const name of VALIDATED) writeValidator(name, schemas[name]);
  const options = {
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
    bannerComment: '// Generated from schemas/.',
  };
  writeFileSync(`${OUTPUT}/types.ts`, await compile(combine(schemas), 'Formats', options));
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  writeFileSync(`${OUTPUT}/version.ts`, `export const GATE_VERSION: string = '${version}';\n`);
}
