// An agent's git folder borrows the user's objects. Refs keep `git gc` from pruning those while its checkout is there.
import { basename } from 'node:path';
import { type GitLocation, git, linesOf } from '../../git/process.js';

const refsOf = (checkout: string) => `refs/gate/work/${basename(checkout)}/`;

const idsBelow = async (location: GitLocation, prefix: string) =>
  linesOf(await git(location, ['for-each-ref', '--format=%(objectname)', prefix]));

export async function keepObjects(location: GitLocation, checkout: string, ids: string[]): Promise<void> {
  const kept = new Set(await idsBelow(location, refsOf(checkout)));
  const lines = [...new Set(ids)].flatMap((id) => (kept.has(id) ? [] : `update ${refsOf(checkout)}${id} ${id}\n`));
  if (lines.length > 0) await git(location, ['update-ref', '--stdin'], { input: lines.join('') });
}

export async function releaseObjects(location: GitLocation, checkout: string): Promise<void> {
  const lines = (await idsBelow(location, refsOf(checkout))).map((id) => `delete ${refsOf(checkout)}${id}\n`);
  if (lines.length > 0) await git(location, ['update-ref', '--stdin'], { input: lines.join('') });
}
