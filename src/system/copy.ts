import { refusal } from '../core/findings.js';
import { singleLine } from '../core/text.js';
import { commandEnvironment } from './environment.js';
import { runProcess } from './process.js';
import type { RequestScope } from './request.js';

/** With cp, which clones files where the file system can, and is several times as fast as Node's copy. */
export async function copyFolder(request: RequestScope, source: string, destination: string): Promise<void> {
  const { exitCode, tail, startError } = await runProcess(request, {
    argv: ['cp', '-RPp', source, destination],
    cwd: '/',
    env: { ...commandEnvironment([], { network: false }), PATH: `${process.env.PATH}:/usr/bin:/bin` },
    timeoutSeconds: 3600,
  });
  if (exitCode === 0) return;
  throw refusal('io-failed', `could not copy ${source}: ${startError ?? singleLine(tail.split('\n')[0] ?? '')}`);
}
