import type { Approver, SignerEntry } from '../core/generated/types.js';
import type { Project } from './project.js';
import { findProjects, nearestProjectFolder } from './projects.js';
import { starterContracts, starterPolicy, type Wishes } from './starter-policy.js';
import { starterTools } from './starter-tools.js';

/** The policy that `gate init` starts from in `cwd`, the projects that it is for, and its contracts with the checks to try. */
export async function freshPolicy(
  project: Project,
  cwd: string,
  wishes: Wishes,
  identify: () => Promise<{ signer: SignerEntry; approvers: Approver[] }>,
) {
  const projects = findProjects(project, nearestProjectFolder(project, cwd));
  const untried = starterContracts(projects, wishes);
  const contracts = Object.fromEntries(
    Object.entries(untried).map(([name, { checks: _checks, ...rest }]) => [name, rest]),
  );
  const policy = starterPolicy(project, contracts, { ...(await identify()), tools: starterTools(project.files) });
  return { projects, policy, untried };
}
