import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../core/objects/ids.js';
import { cacheFolder } from './baselines.js';

/** A quicker run is over before anyone wonders. */
const WORTH_KEEPING_MS = 1000;

/** How long one kind of run took last time, to show as progress. Nothing else rests on it. */
export function durationMemory(...key: unknown[]) {
  const file = join(cacheFolder(), 'durations', sha256(JSON.stringify(key)));
  return {
    recall(): number | undefined {
      try {
        return Number(readFileSync(file, 'utf8')) || undefined;
      } catch {
        return undefined;
      }
    },
    remember(durationMs: number): void {
      if (durationMs < WORTH_KEEPING_MS) return;
      try {
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        writeFileSync(file, `${durationMs}`);
      } catch {
        // A full or read-only cache folder is no reason to refuse a change.
      }
    },
  };
}
