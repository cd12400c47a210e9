import { constants, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../core/findings.js';
import { singleLine } from '../core/text.js';
import { commandEnvironment } from './environment.js';
import { runProcess } from './process.js';
import type { RequestScope } from './request.js';

/** GNU's cp clones by itself. */
const CLONING: Partial<Record<NodeJS.Platform, string>> = { darwin: '-cRPp' };

/** With cp, which clones files where the file system can, and is several times as fast as Node's copy. */
export async function copyFolder(request: RequestScope, source: string, destination: string): Promise<void> {
  const { exitCode, tail, startError } = await runProcess(request, {
    argv: ['cp', CLONING[process.platform] ?? '-RPp', source, destination],
    cwd: '/',
    env: { ...commandEnvironment([], { network: false }), PATH: `${process.env.PATH}:/usr/bin:/bin` },
    timeoutSeconds: 3600,
  });
  if (exitCode === 0) return;
  throw refusal('io-failed', `could not copy ${source}: ${startError ?? singleLine(tail.split('\n')[0] ?? '')}`);
}

export function canCloneFiles(emptyFolder: string): boolean {
  const file = join(emptyFolder, 'original');
  writeFileSync(file, 'text');
  try {
    copyFileSync(file, `${file}.clone`, constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    return false;
  }
}
