import { LIMITS, tooLarge } from '../core/limits.js';
import { idOf, kindOf } from '../core/objects/file-state.js';
import { ancestorsOf, isWellFormedPath } from '../core/plan/paths.js';
import { type Base, looseEntries, type PlanRules, type Write } from '../core/plan/plan.js';
import { chosenContract } from '../core/policy/policy.js';
import { filteredAmong } from '../git/read/attributes.js';
import { pathsInTree } from '../git/read/tracked-files.js';
import type { Repository } from '../git/repository.js';
import { type Target, teamSchemaOf } from './target/policy.js';

/** Looks up what these plans, of any shape, would build on. */
export async function readBase(repository: Repository, commit: string, documents: unknown[]): Promise<Base> {
  const { objects } = repository;
  const entries = documents.flatMap((document) =>
    looseEntries(document)
      .slice(0, LIMITS.planFiles)
      .filter(({ path }) => isWellFormedPath(path)),
  );
  const paths = new Set(entries.flatMap(({ path }) => [...ancestorsOf(path), path]));
  const states = await objects.statesAt((await objects.commit(commit)).tree, paths);
  const folders = new Map<string, string[]>();
  for (const { path } of entries) {
    const state = states.get(path);
    if (state === undefined || kindOf(state) !== 'folder' || folders.has(path)) continue;
    folders.set(
      path,
      (await pathsInTree(repository, idOf(state))).map((below) => `${path}/${below}`),
    );
  }
  const contents = new Map<string, Buffer>();
  let bytesLeft = LIMITS.replacedBytes;
  for (const { path, replaces } of entries) {
    const state = states.get(path);
    if (!replaces || contents.has(path) || state === undefined || kindOf(state) !== 'file') continue;
    const bytes = await objects.blobWithin(idOf(state), bytesLeft);
    if (!bytes) throw tooLarge('the text that the plan\'s "replace" entries edit', LIMITS.replacedBytes);
    bytesLeft -= bytes.length;
    contents.set(path, bytes);
  }
  return { commit, states, contents, folders };
}

export async function planRulesFor(
  repository: Repository,
  target: Target,
  contractName: string,
  document: unknown,
): Promise<PlanRules> {
  const contract = chosenContract(target.policy, contractName);
  const teamSchema = await teamSchemaOf(repository, target, contract);
  const base = await readBase(repository, target.commit, [document]);
  return { policy: target.policy, contractName, contract, teamSchema, base };
}

/** The written paths that have a `filter` attribute, on the target or once the plan's own .gitattributes are in place. */
export async function filteredWrites(repository: Repository, target: Target, writes: Write[]): Promise<string[]> {
  const paths = writes.flatMap(({ path, bytes }) => (bytes ? path : []));
  if (paths.length === 0) return [];
  const places = new Set(['.gitattributes', ...paths.flatMap(ancestorsOf).map((folder) => `${folder}/.gitattributes`)]);
  const files = new Map<string, Buffer>();
  for (const [path, state] of await repository.objects.statesAt(target.tree, places)) {
    if (kindOf(state) === 'file') files.set(path, await repository.objects.read(idOf(state), 'blob'));
  }
  const planned = writes.flatMap(({ path, bytes }) => (bytes && places.has(path) ? [[path, bytes] as const] : []));
  const now = await filteredAmong(repository, paths, files);
  const then = planned.length > 0 ? await filteredAmong(repository, paths, new Map([...files, ...planned])) : [];
  return [...new Set([...now, ...then])];
}
