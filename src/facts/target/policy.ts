import { expectedFindings, refusal } from '../../core/findings.js';
import type { Parsed } from '../../core/input/document.js';
import type { MissingPolicy } from '../../core/judge/branch.js';
import { LIMITS, overLimit } from '../../core/limits.js';
import { type FileState, idOf, kindOf } from '../../core/objects/file-state.js';
import { type Contract, POLICY_FILES, type Policy, parsePolicy } from '../../core/policy/policy.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';

/** A commit that others are judged against, with the policy that it holds. */
export interface Target extends Revision {
  tree: string;
  policy: Policy;
}

export const POLICY_CODES = ['policy-missing', 'policy-invalid'] as const;

/** The policy is read from the commit, never from a working tree. */
export async function withPolicy(repository: Repository, revision: Revision): Promise<Target> {
  const { tree } = await repository.objects.commit(revision.commit);
  const [found, ...more] = await repository.objects.statesAt(tree, POLICY_FILES);
  if (!found) throw refusal('policy-missing', `the policy is not yet on the target, ${revision.name}`);
  const [path, state] = found;
  if (more.length > 0) {
    throw refusal('policy-invalid', `${revision.name} has both ${path} and ${more[0]?.[0]}`, {
      hint: 'keep only one.',
    });
  }
  const parse = () => parseFile(repository, state, (bytes) => parsePolicy(path, bytes));
  // An audit meets the same few files thousands of times.
  const parsed = await repository.remember(`${path} ${state}`, parse);
  if (parsed.problem !== undefined)
    throw refusal('policy-invalid', `${path} on ${revision.name} ${parsed.problem}`, { path });
  return { ...revision, tree, policy: parsed.value };
}

/** What a hook needs, which must tell a person's branch from an agent's even when the policy is missing. */
export const orMissingPolicy = (target: Promise<Target>): Promise<Target | MissingPolicy> =>
  target.catch((error: unknown) => ({ faults: expectedFindings(error, POLICY_CODES) }));

export async function teamSchemaOf(repository: Repository, target: Target, contract: Contract | undefined) {
  const path = contract?.schema;
  if (path === undefined) return null;
  const state = await repository.objects.stateAt(target.tree, path);
  const compile = async (bytes: Buffer) =>
    (await import('./team-schema.js')).teamSchemaFrom(bytes, repository.isOnlyFeedback);
  const schema = state && (await repository.remember(`schema ${state}`, () => parseFile(repository, state, compile)));
  if (schema && schema.problem === undefined) return schema.value;
  throw refusal(
    'policy-invalid',
    `the schema ${path} on ${target.name} ${schema ? schema.problem : 'does not exist'}`,
    { path },
  );
}

async function parseFile<T>(
  repository: Repository,
  state: FileState,
  parse: (bytes: Buffer) => Promise<Parsed<T>>,
): Promise<Parsed<T>> {
  if (kindOf(state) !== 'file') return { problem: `is a ${kindOf(state)}, not a file` };
  const bytes = await repository.objects.blobWithin(idOf(state), LIMITS.policyBytes);
  return bytes ? parse(bytes) : { problem: overLimit(LIMITS.policyBytes) };
}
