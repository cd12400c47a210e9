import type { Report } from '../../core/findings.js';
import { report } from '../../core/findings.js';
import { cacheFolder } from '../../system/cache.js';
import { bytesBelow, clearCache } from '../../system/cached-folders.js';

/** `gate clean`. It needs no repository. */
export async function clean(): Promise<Report<{ file: string; bytes: number }>> {
  const before = bytesBelow(cacheFolder());
  await clearCache();
  return report({}, { file: cacheFolder(), bytes: Math.max(0, before - bytesBelow(cacheFolder())) });
}
