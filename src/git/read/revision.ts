import { refusal } from '../../core/findings.js';
import { quote } from '../../core/text.js';
import { gitFailed } from '../process.js';
import type { Repository } from '../repository.js';
import { HEADS, isFullId, localBranchOf, REMOTES } from './refs.js';

export interface Revision {
  /** What messages call it. */
  name: string;
  commit: string;
  /** The branch that the name goes by, without `refs/heads/` or a remote's prefix. */
  branch?: string;
}

async function remoteNames(repository: Repository): Promise<string[]> {
  return [...(await repository.config()).keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
}

/** Where a branch is fetched from and pushed to. Undefined in a repository with no remote. */
export async function remoteOf(repository: Repository, branch: string): Promise<string | undefined> {
  const remotes = await remoteNames(repository);
  return [await repository.setting(`branch.${branch}.remote`), 'origin', ...remotes].find(
    (name) => name && remotes.includes(name),
  );
}

/** `refs/heads/x`, `origin/x` and `refs/remotes/origin/x` all give `x`. */
export async function plainBranchName(repository: Repository, name: string): Promise<string> {
  const local = localBranchOf(name);
  if (local !== undefined) return local;
  const short = name.replace(/^(refs\/)?remotes\//, '');
  const remote = (await remoteNames(repository)).find((known) => short.startsWith(`${known}/`));
  if (remote !== undefined) return short.slice(remote.length + 1);
  return short === name && !name.startsWith('origin/') ? name : short.slice(short.indexOf('/') + 1);
}

/** The full name of the branch that `name` means. A local `origin/main` must not stand in for the remote's. */
export async function branchRefOf(repository: Repository, name: string): Promise<string | undefined> {
  const [{ commits, symbolic, current }, remotes] = await Promise.all([repository.branches(), remoteNames(repository)]);
  if (name === 'HEAD' || name === '@') return current === undefined ? undefined : HEADS + current;
  const places = remotes.some((remote) => name.startsWith(`${remote}/`)) ? [REMOTES, HEADS] : [HEADS, REMOTES];
  const prefixes = /^refs\//.test(name) ? [''] : [...places, 'refs/'];
  const ref = prefixes.map((prefix) => prefix + name).find((candidate) => commits.has(candidate));
  return ref && (symbolic.get(ref) ?? ref);
}

export async function findRevision(repository: Repository, name: string): Promise<Revision | undefined> {
  const [, stem = '', steps = ''] = /^([^~^]*)(.*)$/s.exec(name) ?? [];
  const ref = isFullId(stem) ? undefined : await branchRefOf(repository, stem);
  const tip = ref && (await repository.branches()).commits.get(ref);
  if (ref && !tip) return undefined;
  const commit = (await repository.objects.info(`${tip ?? stem}${steps}^{commit}`))?.id;
  if (!commit && tip && !steps) throw gitFailed('cat-file', `${ref} points at ${tip}, which is missing or damaged`);
  if (!commit) return undefined;
  const branch = ref && (await plainBranchName(repository, ref));
  return { name: branch && /^(HEAD|@)$/.test(name) ? branch : name, commit, branch };
}

export async function resolveRevision(repository: Repository, name: string): Promise<Revision> {
  const revision = await findRevision(repository, name);
  if (revision) return revision;
  if (name === 'HEAD') throw refusal('usage', 'this branch has no commit yet', { hint: 'make a first commit.' });
  throw refusal('usage', `${quote(name)} is no branch or commit here`, { hint: 'check the name, or fetch it first.' });
}
