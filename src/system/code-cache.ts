import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { PACKAGE_ROOT } from './package.js';

// Compiling the hooks' bundle takes longer than all their rules. `gate install` therefore keeps V8's
// bytecode beside the bundle, where only someone who could change the bundle can change it. No verdict is cached.

/** The build fills this in. It holds the bundle's hash, so the cache of other code is never picked up. */
declare const HOOK_BUNDLE_NAME: string;

const BUNDLE = join(PACKAGE_ROOT, 'dist', HOOK_BUNDLE_NAME);
const CACHE = `${BUNDLE}.${process.version}-${process.arch}.cache`;

function compile(cachedData?: Buffer): Script {
  const source = `(function (require, __dirname) {${readFileSync(BUNDLE, 'utf8')}\n})`;
  return new Script(source, { filename: BUNDLE, cachedData });
}

export const compiledHooks = () => compile(existsSync(CACHE) ? readFileSync(CACHE) : undefined);

/** Where the package's folder is not ours to write to, the hooks just start more slowly. */
export async function writeCodeCache(): Promise<void> {
  if (existsSync(CACHE)) return;
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--no-lazy');
  const script = compile();
  setFlagsFromString('--lazy');
  const draft = `${CACHE}.${process.pid}`;
  try {
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, CACHE);
  } catch {
    if (existsSync(draft)) rmSync(draft);
  }
}
