import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './scene.js';

export const pageOf = (file) => readFileSync(join(PROJECT, file), 'utf8');

export const allPages = () => [
  'README.md',
  ...readdirSync(join(PROJECT, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** Its groups are the language and the body. */
export const CODE_BLOCK = /^```(\w+)\n(.*?)^```$/gms;

export const blocksOf = (file) =>
  [...pageOf(file).matchAll(CODE_BLOCK)].map(([, language, body]) => ({ language, body }));

/** The page's first code block that holds this text. */
export function blockOf(file, text) {
  const block = blocksOf(file).find(({ body }) => body.includes(text));
  if (!block) throw new Error(`${file} has no code block with ${text}`);
  return block.body;
}
