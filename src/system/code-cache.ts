import { accessSync, constants, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { PACKAGE_ROOT } from './package.js';

// Compiling a bundle takes longer than most commands' own work. So V8's bytecode is kept beside the bundle, where only
// someone who could change the bundle can change it. No verdict is cached.

/** The build fills these in. Each holds its bundle's hash, so the cache of other code is never picked up. */
declare const BUNDLE_NAMES: Record<Bundle, string>;

type Bundle = 'hooks' | 'commands';

/** The first use of each bundle writes its cache. Where the package is not ours to write to, gate just starts more slowly. */
export function compiled(bundle: Bundle): Script {
  const filename = join(PACKAGE_ROOT, 'dist', BUNDLE_NAMES[bundle]);
  const cache = `${filename}.${process.version}-${process.arch}.cache`;
  const source = `(function (require, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  if (existsSync(cache)) return new Script(source, { filename, cachedData: readFileSync(cache) });
  const draft = `${cache}.${process.pid}.cache`;
  try {
    accessSync(join(PACKAGE_ROOT, 'dist'), constants.W_OK);
    const { setFlagsFromString } = process.getBuiltinModule('node:v8');
    setFlagsFromString('--no-lazy');
    const script = new Script(source, { filename });
    setFlagsFromString('--lazy');
    writeFileSync(draft, script.createCachedData(), { flush: true });
    renameSync(draft, cache);
    return script;
  } catch {
    if (existsSync(draft)) rmSync(draft);
    return new Script(source, { filename });
  }
}
