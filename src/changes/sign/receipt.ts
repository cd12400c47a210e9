import { receiptPathOf } from '../../core/evidence/files.js';
import { receiptStatement } from '../../core/evidence/receipt.js';
import { testsClaimOf } from '../../core/evidence/test-lists.js';
import { Refusal, refuseIfAny } from '../../core/findings.js';
import { GATE_VERSION } from '../../core/generated/version.js';
import { judgeChange } from '../../core/judge/change.js';
import { judgeRuns } from '../../core/judge/runs.js';
import { sha256 } from '../../core/objects/ids.js';
import { acceptedSigners, chosenContract } from '../../core/policy/policy.js';
import { quote, toJson } from '../../core/text.js';
import { branchFacts } from '../../facts/branch.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import type { Revision } from '../../git/read/revision.js';
import { storeFile } from '../../git/write/commits.js';
import { loadSigner } from '../../signing/keys.js';
import { requireListed, type Signer, seal } from '../../signing/signer.js';
import { runTests } from '../../testing/run-tests.js';
import { type ChangeToTest, testJobOf } from '../test-job.js';
import { verdictAtBase } from '../verify/at-base.js';

/** Asked before a model or a test is run: neither is of use without a signature that the target accepts. */
export function signerFor({ policy, name }: Target, contractName: string): Signer {
  const signer = loadSigner();
  const accepted = acceptedSigners(policy, chosenContract(policy, contractName));
  requireListed(signer, accepted, `of the contract ${quote(contractName)} on ${name}`);
  return signer;
}

export interface UnsignedChange extends ChangeToTest {
  id: string;
  contractName: string;
  /** The plan as it is stored. */
  planBytes: Uint8Array;
  agentSandbox?: boolean;
}

/** Tests a change as its contract asks, and stores a receipt for it. Throws if the runs don't earn one. */
export async function testAndSign({ repository }: Context, target: Target, change: UnsignedChange, signer: Signer) {
  const { id, baseCommit, edits } = change;
  const { passed, findings, notes } = judgeRuns(await runTests(repository, testJobOf(change, target, 'receipt')));
  if (!passed) throw new Refusal(findings, { notes });

  const { tree, tests, ...tested } = passed;
  const statement = receiptStatement(tree, {
    id,
    contract: change.contractName,
    planSha256: sha256(change.planBytes),
    baseCommit,
    changes: edits,
    ...tested,
    ...(tests && { tests: testsClaimOf(tests) }),
    agentSandbox: change.agentSandbox,
    signedAt: new Date().toISOString(),
    gateVersion: GATE_VERSION,
  });
  const bytes = Buffer.from(toJson(await seal(statement, signer)));
  return { receipt: await storeFile(repository, receiptPathOf(id), bytes), notes };
}

/** Judges a commit that the gate has just made, before any branch points at it. Throws unless it is accepted. */
export async function requireAcceptedAsSigned({ request, repository }: Context, target: Target, head: Revision) {
  const facts = await branchFacts(repository, target, head);
  const atBase = await verdictAtBase(repository, target, head, facts, 'push');
  const verdict = judgeChange(facts, { name: 'sign', atBase });
  refuseIfAny({ findings: verdict.findings });
  await request.stopIfCancelled();
  return verdict;
}
