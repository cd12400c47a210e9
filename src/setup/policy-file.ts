import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../core/findings.js';
import { POLICY_FILES, type Policy, parsePolicy } from '../core/policy/policy.js';

export const policyFileIn = (root: string) => POLICY_FILES.find((name) => existsSync(join(root, name)));

/** The policy as the working tree has it. It is for setting up and trying out: no verdict ever uses it. */
export function draftPolicy(root: string): Promise<Policy> {
  const file = policyFileIn(root);
  if (!file) throw refusal('policy-missing', 'this checkout has no policy', { hint: 'run `gate init`.' });
  return validPolicy(file, readFileSync(join(root, file)));
}

export async function validPolicy(file: string, bytes: Buffer): Promise<Policy> {
  const parsed = await parsePolicy(file, bytes);
  if (parsed.problem === undefined) return parsed.value;
  throw refusal('policy-invalid', `${file} ${parsed.problem}`, { path: file, hint: 'correct that, then try again.' });
}
