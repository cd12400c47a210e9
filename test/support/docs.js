import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from './scene.js';

export const pageOf = (file) => readFileSync(join(PROJECT, file), 'utf8');

/** The page's code block that holds this text. */
export function blockOf(file, text) {
  const block = [...pageOf(file).matchAll(/^```\w+\n(.*?)^```$/gms)].find(([, body]) => body.includes(text));
  if (!block) throw new Error(`${file} has no code block with ${text}`);
  return block[1];
}
