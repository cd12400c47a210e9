import type { Approver, SignerEntry } from '../core/generated/types.js';
import type { Project } from './presets.js';
import { findProjects, nearestProjectFolder } from './projects.js';
import { starterContracts, starterPolicy, type Wishes } from './starter-policy.js';
import { starterTools } from './starter-tools.js';

/** The policy that `gate init` would write in `cwd`, and the projects that it is for. */
export async function freshPolicy(
  project: Project,
  cwd: string,
  wishes: Wishes,
  identify: () => Promise<{ signer: SignerEntry; approvers: Approver[] }>,
) {
  const projects = findProjects(project, nearestProjectFolder(project, cwd));
  const contracts = starterContracts(projects, wishes);
  const policy = starterPolicy(project, contracts, { ...(await identify()), tools: starterTools(project.files) });
  return { projects, policy };
}
