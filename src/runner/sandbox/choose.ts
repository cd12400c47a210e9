import { type Note, note, refusal } from '../../core/findings.js';
import type { TestSettings } from '../../core/runs/job.js';
import type { RequestScope } from '../../system/request.js';
import { bubblewrap } from './bubblewrap.js';
import type { Sandbox } from './sandbox.js';

export interface SandboxChoice {
  /** Null when commands run without one. */
  sandbox: Sandbox | null;
  notes: Note[];
}

export async function chooseSandbox(request: RequestScope, mode: TestSettings['sandbox']): Promise<SandboxChoice> {
  if (mode === 'off') return { sandbox: null, notes: [] };
  const fault = await bubblewrap.whyUnavailable(request);
  if (!fault) return { sandbox: bubblewrap, notes: [] };
  const { cause, hint } = fault;
  if (mode === 'required')
    throw refusal('sandbox-unavailable', `the contract requires a sandbox, and ${cause}`, { hint });
  return { sandbox: null, notes: [note('unsandboxed', `commands run without a sandbox: ${cause}`, { hint })] };
}

/** Without one the agent is the user, and that is said whatever the contract has chosen. */
export async function chooseAgentSandbox(request: RequestScope, mode: TestSettings['sandbox']): Promise<SandboxChoice> {
  const { sandbox, notes } = await chooseSandbox(request, mode);
  if (sandbox) return { sandbox, notes };
  const hint = mode === 'off' ? 'to prevent that, set "sandbox": "auto" in the contract.' : notes[0]?.hint;
  const message = 'the agent runs without a sandbox, so it can read the signing key and change any of your files';
  return { sandbox, notes: [note('unsandboxed', message, { hint })] };
}
