import type { Project } from '../setup/presets.js';
import { findProjects, nearestProjectFolder } from '../setup/projects.js';
import { starterContracts, starterPolicy, type Wishes } from '../setup/starter-policy.js';
import { starterTools } from '../setup/starter-tools.js';
import { loadSigner, makeKeyIfMissing } from '../signing/keys.js';
import type { Signer } from '../signing/signer.js';
import { sshKeysOnDisk } from '../signing/ssh.js';
import type { RequestScope } from '../system/request.js';
import type { Context } from './context.js';

/** The policy that `gate init` would write here, and the projects that it is for. It makes a key if there is none. */
export async function freshPolicy({ request, repository, cwd }: Context, project: Project, wishes: Wishes) {
  const projects = findProjects(project, nearestProjectFolder(project, cwd));
  const contracts = starterContracts(projects, wishes);
  const signer = ownSigner(request).entry;
  const [key] = sshKeysOnDisk(await repository.setting('user.signingkey'));
  const approvers = key ? [{ name: (await repository.setting('user.name')) || signer.name, key: key.publicKey }] : [];
  return {
    projects,
    policy: starterPolicy(project, contracts, { signer, approvers, tools: starterTools(project.files) }),
  };
}

export function ownSigner(request: RequestScope): Signer {
  const made = makeKeyIfMissing();
  if (made) request.listener.progress(`Made a signing key: ${made}`);
  return loadSigner();
}
