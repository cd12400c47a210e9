import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { refusal } from '../core/findings.js';
import { errorCodeOf, makeFolders } from './files.js';
import type { RequestScope } from './request.js';

/** The holder renews its lock every second, so one that is this old was left by a killed process. */
const LOCK_STALE_SECONDS = 10;

export interface Lock {
  /** Throws if another process has taken the lock over, as it may while this one is suspended. */
  assertHeld(): void;
  release(): Promise<void>;
}

/** Undefined while another process holds it. */
export async function tryLock(path: string): Promise<Lock | undefined> {
  makeFolders(dirname(path));
  let lost = false;
  try {
    const release = await lockfile.lock(path, {
      realpath: false,
      stale: LOCK_STALE_SECONDS * 1000,
      update: 1000,
      onCompromised: () => {
        lost = true;
      },
    });
    return {
      assertHeld() {
        if (lost) throw refusal('state-unsafe', `another process has taken over the lock ${path}.lock`);
      },
      release: async () => (lost ? undefined : release()),
    };
  } catch (error) {
    if (errorCodeOf(error) === 'ELOCKED') return undefined;
    throw error;
  }
}

export async function waitForLock({ signal }: RequestScope, path: string): Promise<Lock> {
  for (;;) {
    const lock = await tryLock(path);
    if (lock) return lock;
    await sleep(20 + Math.random() * 80, undefined, { signal });
  }
}

/** Waits only as long as the lock of a killed process could last. */
export async function lockUnlessHeld({ signal }: RequestScope, path: string): Promise<Lock | undefined> {
  const renewedAt = () => statSync(`${path}.lock`, { throwIfNoEntry: false })?.mtimeMs;
  const first = renewedAt();
  for (;;) {
    const lock = await tryLock(path);
    if (lock || (renewedAt() ?? first) !== first) return lock;
    await sleep(200, undefined, { signal });
  }
}
