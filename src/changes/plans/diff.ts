import { LIMITS } from '../../core/limits.js';
import { idOf } from '../../core/objects/file-state.js';
import { type FileVersions, unifiedDiff } from '../../core/plan/diff.js';
import type { Repository } from '../../git/repository.js';
import type { ValidPlan } from './validate.js';

export async function diffOfPlan({ objects }: Repository, { writes }: ValidPlan): Promise<string> {
  const files: FileVersions[] = [];
  let bytesLeft = LIMITS.replacedBytes;
  for (const { path, before, after, bytes } of writes) {
    if (before === after) continue;
    const old = before === null ? null : await objects.blobWithin(idOf(before), bytesLeft);
    bytesLeft -= old?.length ?? 0;
    files.push({ path, before: old === undefined ? Buffer.from('(too large to show)\n') : old, after: bytes });
  }
  return unifiedDiff(files);
}
