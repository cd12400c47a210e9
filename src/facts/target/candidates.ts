import { join } from 'node:path';
import { type Branches, HEADS, REMOTES } from '../../git/read/refs.js';
import { plainBranchName } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { textIfPresent } from '../../system/files.js';

/** Where a symbolic ref points. Undefined also where refs are not kept in files, and HEAD names `.invalid`. */
export const symbolicRefIn = (folder: string, name: string) =>
  /^ref: (refs\/(?!heads\/\.invalid).*)$/m.exec(textIfPresent(join(folder, name)) ?? '')?.[1];

/** This branch, and all that could be its target. They are read like objects, which spares a hook one git. */
export async function branchesAround(repository: Repository, current: string): Promise<Branches> {
  const config = await repository.config();
  const usual = symbolicRefIn(repository.paths.commonDir, `${REMOTES}origin/HEAD`);
  const bases = [...config].flatMap(([key, values]) => (/^(gate\.base|branch\..*\.gatebase)$/.test(key) ? values : []));
  const refs = new Set<string>();
  for (const name of new Set([current, ...bases, ...(usual ? [usual] : []), 'main', 'master'])) {
    const branch = name === current ? name : await plainBranchName(repository, name);
    const remotes = [config.get(`branch.${branch}.remote`)?.at(-1) ?? 'origin', 'origin'];
    for (const ref of [HEADS + branch, REMOTES + name, ...remotes.map((remote) => `${REMOTES}${remote}/${branch}`)])
      refs.add(ref);
  }
  const found = await Promise.all(
    [...refs].map(async (ref) => [ref, (await repository.objects.info(ref))?.id] as const),
  );
  return {
    current,
    commits: new Map(found.flatMap(([ref, id]) => (id ? [[ref, id] as const] : []))),
    symbolic: new Map(usual ? [[`${REMOTES}origin/HEAD`, usual]] : []),
  };
}
