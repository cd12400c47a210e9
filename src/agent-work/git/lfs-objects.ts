import { createHash } from 'node:crypto';
import { copyFileSync, createReadStream, existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { entriesBelow } from '../../system/files.js';

/** Without them the branch could not be checked out or pushed. Only a plain file that has its hash for a name is taken. */
export async function copyLfsObjects(agentGitDir: string, commonDir: string): Promise<void> {
  for (const entry of entriesBelow(join(agentGitDir, 'lfs/objects'))) {
    const { name, parentPath } = entry;
    const copy = join(commonDir, 'lfs/objects', name.slice(0, 2), name.slice(2, 4), name);
    if (!entry.isFile() || !/^[0-9a-f]{64}$/.test(name) || existsSync(copy)) continue;
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(join(parentPath, name))) hash.update(chunk);
    if (hash.digest('hex') !== name) continue;
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(join(parentPath, name), `${copy}.new`);
    renameSync(`${copy}.new`, copy);
  }
}
