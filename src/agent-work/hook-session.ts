import { expectedFindings } from '../core/findings.js';
import { isAgentBranch } from '../core/judge/branch.js';
import type { Target } from '../facts/target/policy.js';
import { orMissingPolicy } from '../facts/target/policy.js';
import { loadTarget } from '../facts/target/target.js';
import { HEADS } from '../git/read/refs.js';
import type { Revision } from '../git/read/revision.js';
import { Repository } from '../git/repository.js';
import type { RequestScope } from '../system/request.js';

export interface AgentSession {
  repository: Repository;
  target: Target;
  /** Undefined on a person's branch. */
  head?: Revision;
}

/** For an agent's hooks, which may be installed for every project: where there is no gate, there is no answer. */
export async function inAgentSession<T>(
  request: RequestScope,
  folder: string,
  work: (session: AgentSession) => Promise<T>,
): Promise<T | undefined> {
  const repository = await Repository.open(request, folder).catch((error) => void expectedFindings(error, ['usage']));
  if (!repository?.paths.root) return undefined;
  try {
    const { current: branch, commits } = await repository.branches();
    const commit = commits.get(HEADS + branch);
    const target = await orMissingPolicy(loadTarget(repository, { branch, head: commit }));
    if ('faults' in target) return undefined;
    const head =
      branch && commit && isAgentBranch(branch, target.policy) ? { name: branch, branch, commit } : undefined;
    return await work({ repository, target, head });
  } finally {
    repository.close();
  }
}
