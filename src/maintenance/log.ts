import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { signerOf } from '../core/evidence/dsse.js';
import { expectedFindings, type Finding, finding, type Report, report } from '../core/findings.js';
import type { LogEntry, SignerEntry } from '../core/generated/types.js';
import { POLICY_CODES, type Target, withPolicy } from '../facts/target/policy.js';
import { loadTarget } from '../facts/target/target.js';
import { inHistoryOf } from '../facts/work.js';
import type { Context } from '../git/context.js';
import type { Repository } from '../git/repository.js';
import { parseLogLine } from './log-entry.js';

export const toolLogFile = (repository: Repository) => join(repository.paths.commonDir, 'gate/tools.jsonl');

export type ToolLogResult = Report<{ entries: LogEntry[] }>;

/** Verifies each entry under the policy that it was made under. A damaged line is named, and hides no other. */
export async function toolLog({ repository }: Context, options: { base?: string }): Promise<ToolLogResult> {
  const target = await loadTarget(repository, options);
  const file = toolLogFile(repository);
  const entries: LogEntry[] = [];
  const findings: Finding[] = [];
  const signersAt = new Map<string, SignerEntry[]>();
  const hint = 'that line cannot be trusted; the others are not affected.';
  let line = 0;
  for await (const text of existsSync(file)
    ? createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })
    : []) {
    line++;
    if (text.trim() === '') continue;
    const parsed = parseLogLine(text);
    if (parsed.problem !== undefined) {
      findings.push(
        finding('signature-invalid', `line ${line} of the tool log is damaged: it ${parsed.problem}`, {
          path: file,
          hint,
        }),
      );
      continue;
    }
    const { envelope, policyCommit, decision } = parsed.value;
    const signers = signersAt.get(policyCommit) ?? (await signersOfTheDay(repository, target, policyCommit));
    signersAt.set(policyCommit, signers);
    const signer = signerOf(envelope, signers);
    if (signer) entries.push({ line, signer: signer.name, decision });
    else
      findings.push(
        finding('signature-invalid', `line ${line} of the tool log has no valid signature by a listed signer`, {
          path: file,
          hint,
        }),
      );
  }
  return report({ findings }, { entries });
}

/** An entry names its own policy, so only one that the target really had may vouch for it. */
async function signersOfTheDay(repository: Repository, target: Target, commit: string): Promise<SignerEntry[]> {
  if (!(await inHistoryOf(repository, target.commit)(commit))) return target.policy.signers;
  try {
    return (await withPolicy(repository, { name: commit, commit })).policy.signers;
  } catch (error) {
    expectedFindings(error, POLICY_CODES);
    return [];
  }
}
