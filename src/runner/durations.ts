import { recallValue, rememberValue } from '../system/cache.js';

/** A quicker run is over before anyone wonders. */
const WORTH_KEEPING_MS = 1000;

/** How long one kind of run took last time, to show as progress. Nothing else rests on it. */
export function durationMemory(...key: unknown[]) {
  return {
    recall: () => recallValue<number>('durations', key),
    remember(durationMs: number): void {
      if (durationMs >= WORTH_KEEPING_MS) rememberValue('durations', key, durationMs);
    },
  };
}
