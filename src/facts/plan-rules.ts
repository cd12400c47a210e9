import { idOf, kindOf } from '../core/git/file-state.js';
import { LIMITS, tooLarge } from '../core/limits.js';
import { ancestorsOf, isWellFormedPath } from '../core/plan/paths.js';
import { type Base, looseEntries, type PlanRules } from '../core/plan/plan.js';
import { chosenContract } from '../core/policy/policy.js';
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
  return { commit, states, contents };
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
