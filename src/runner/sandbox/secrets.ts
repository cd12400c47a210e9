import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Repository } from '../../git/repository.js';
import { keyFiles } from '../../signing/keys.js';
import { ifPresent } from '../../system/files.js';

/** What no test and no agent may read: the signing keys, and the keys with which a person approves. */
export async function secretPaths(repository: Repository): Promise<string[]> {
  const ssh = join(homedir(), '.ssh');
  const signingKey = (await repository.setting('user.signingkey'))
    ?.replace(/^~(?=\/)/, homedir())
    .replace(/\.pub$/, '');
  // Each may be a link to somewhere else.
  const inside = (ifPresent(() => readdirSync(ssh)) ?? []).map((name) => join(ssh, name));
  return [...keyFiles(), ssh, ...inside, ...(signingKey && isAbsolute(signingKey) ? [signingKey] : [])];
}
