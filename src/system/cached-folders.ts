import { lstatSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../core/findings.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { MIB } from '../core/limits.js';
import { sha256 } from '../core/objects/ids.js';
import { quote } from '../core/text.js';
import { cacheFolder } from './cache.js';
import { entriesBelow, ifPresent, makeFolders, textIfPresent } from './files.js';
import { isMarkedProcessRunning, processMark } from './liveness.js';
import type { Lock } from './lock.js';
import { tryLock } from './lock.js';
import { removeTree } from './temp-folders.js';

// The large part of the cache: checkouts and build output. One process at a time uses an entry.

const DEFAULT_LIMIT_MIB = 4096;
const DAY_MS = 24 * 3_600_000;

const entriesFolder = () => join(cacheFolder(), 'folders');

export function cacheLimitBytes(): number {
  const given = process.env.GATE_CACHE_MB || `${DEFAULT_LIMIT_MIB}`;
  if (/^\d+$/.test(given)) return Number(given) * MIB;
  throw refusal('usage', `GATE_CACHE_MB is ${quote(given)}, which is no whole number`, {
    hint: 'correct it, or unset it.',
  });
}

export interface CachedFolder {
  path: string;
  /** `isRenewed` says that its size must be taken again. */
  release(isRenewed: boolean): Promise<void>;
  /** The same, but throws if it has been removed or taken over, since then nothing that was read from it counts. */
  releaseIfIntact(isRenewed: boolean): Promise<void>;
}

/** Undefined if another process is using it, or if the cache can't be written. */
export async function claimFolder(key: unknown): Promise<CachedFolder | undefined> {
  const limit = cacheLimitBytes();
  const path = join(entriesFolder(), sha256(JSON.stringify([GATE_VERSION, key])).slice(0, 24));
  const lock = limit > 0 ? await lockEntry(path) : undefined;
  if (!lock) return undefined;
  const sizeFile = join(path, 'size');
  const release = async (isRenewed: boolean) => {
    try {
      const measuredAt = statSync(sizeFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (isRenewed || Date.now() - measuredAt > DAY_MS) writeFileSync(sizeFile, `${bytesBelow(path)}`);
      utimesSync(path, new Date(), new Date());
    } finally {
      await lock.release();
    }
    await trimCache(limit);
  };
  const quietly = (isRenewed: boolean) => release(isRenewed).catch(() => {});
  const releaseIfIntact = async (isRenewed: boolean) => {
    try {
      lock.assertHeld();
    } finally {
      await quietly(isRenewed);
    }
  };
  return { path, release: quietly, releaseIfIntact };
}

async function lockEntry(path: string): Promise<Lock | undefined> {
  const file = `${path}.holder`;
  const own = processMark();
  try {
    if (isMarkedProcessRunning(file)) return undefined;
    makeFolders(path, 0o700);
    const lock = await tryLock(path);
    if (!lock) return undefined;
    writeFileSync(file, own);
    return {
      assertHeld() {
        if (textIfPresent(file) !== own)
          throw refusal('io-failed', `${path} was removed or taken over during the runs`, { hint: 'try again.' });
      },
      async release() {
        if (textIfPresent(file) === own) rmSync(file);
        await lock.release().catch(() => {});
      },
    };
  } catch {
    return undefined;
  }
}

export function bytesBelow(folder: string): number {
  let bytes = 0;
  for (const { parentPath, name } of entriesBelow(folder))
    bytes += (lstatSync(join(parentPath, name), { throwIfNoEntry: false })?.blocks ?? 0) * 512;
  return bytes;
}

/** Removes what was used longest ago, and leaves what is in use. */
export async function trimCache(limitBytes: number): Promise<void> {
  const names = (ifPresent(() => readdirSync(entriesFolder())) ?? []).filter((name) => !name.includes('.'));
  const entries = names
    .map((name) => join(entriesFolder(), name))
    .map((path) => ({ path, usedAt: statSync(path).mtimeMs }));
  let total = 0;
  for (const { path } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
    const size = Number(textIfPresent(join(path, 'size'))) || bytesBelow(path) + 1;
    const lock = total + size > limitBytes ? await lockEntry(path) : undefined;
    if (lock) removeTree(path);
    else total += size;
    await lock?.release();
  }
}

/** All but what a running gate is using. */
export async function clearCache(): Promise<void> {
  await trimCache(0);
  const kinds = (ifPresent(() => readdirSync(cacheFolder())) ?? []).map((name) => join(cacheFolder(), name));
  for (const kind of kinds.filter((path) => path !== entriesFolder())) removeTree(kind);
}
