import { accessSync, constants, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { PACKAGE_ROOT } from './package.js';

// Compiling a bundle takes longer than most commands' own work. So V8's bytecode is kept beside the bundle, where only
// someone who could change the bundle can change it. No verdict is cached.

/** The build fills these in. Each holds its bundle's hash, so the cache of other code is never picked up. */
declare const BUNDLE_NAMES: Record<Bundle, string>;

type Bundle = 'hooks' | 'commands';

const CHECKSUM_BYTES = 4;
const checksumOf = (bytes: Buffer) => Buffer.from(Uint32Array.of(crc32(bytes)).buffer);

/** V8 checks no more than its header, and damaged bytecode would end the process with a signal. */
function intactBytecodeIn(file: string): Buffer | undefined {
  try {
    const bytes = readFileSync(file);
    const bytecode = bytes.subarray(0, -CHECKSUM_BYTES);
    return checksumOf(bytecode).equals(bytes.subarray(-CHECKSUM_BYTES)) ? bytecode : undefined;
  } catch {
    return undefined;
  }
}

/** The first use of each bundle writes its cache. Where the package is not ours to write to, gate just starts more slowly. */
export function compiled(bundle: Bundle): Script {
  const filename = join(PACKAGE_ROOT, 'dist', BUNDLE_NAMES[bundle]);
  const cache = `${filename}.${process.version}-${process.arch}.cache`;
  const source = `(function (require, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  const cachedData = intactBytecodeIn(cache);
  if (cachedData) return new Script(source, { filename, cachedData });
  const draft = `${cache}.${process.pid}.cache`;
  try {
    accessSync(join(PACKAGE_ROOT, 'dist'), constants.W_OK);
    const { setFlagsFromString } = process.getBuiltinModule('node:v8');
    setFlagsFromString('--no-lazy');
    const script = new Script(source, { filename });
    setFlagsFromString('--lazy');
    const bytecode = script.createCachedData();
    writeFileSync(draft, Buffer.concat([bytecode, checksumOf(bytecode)]), { flush: true });
    renameSync(draft, cache);
    return script;
  } catch {
    if (existsSync(draft)) rmSync(draft);
    return new Script(source, { filename });
  }
}
