import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { GATE_VERSION } from '../core/generated/version.js';
import { sha256 } from '../core/objects/ids.js';
import { userFolder } from './user-folders.js';

// What the gate keeps on disk to save time. It holds no verdict, and any part of it may be damaged or deleted at any time.

const MAX_SMALL_FILES = 100;

export const cacheFolder = () => userFolder('cache', 'gate');

const fileOf = (kind: string, key: unknown) => join(cacheFolder(), kind, sha256(JSON.stringify([GATE_VERSION, key])));

/** Undefined for what is missing, damaged or too old. */
export function recallValue<T>(kind: string, key: unknown, maxAgeMs = Number.POSITIVE_INFINITY): T | undefined {
  const file = fileOf(kind, key);
  try {
    if (Date.now() - statSync(file).mtimeMs > maxAgeMs) return undefined;
    // gzip's checksum catches damage, and the name a file that has been moved.
    const { name, value } = JSON.parse(gunzipSync(readFileSync(file)).toString());
    return name === basename(file) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function rememberValue(kind: string, key: unknown, value: unknown, most = MAX_SMALL_FILES): void {
  const file = fileOf(kind, key);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, gzipSync(JSON.stringify({ name: basename(file), value })));
    const kept = readdirSync(dirname(file)).map((name) => join(dirname(file), name));
    for (const old of kept.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs).slice(most)) rmSync(old);
  } catch {
    // A full or read-only cache folder is no reason to refuse a change.
  }
}
