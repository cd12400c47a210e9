import type { KeyObject } from 'node:crypto';
import { receiptPathOf } from '../core/evidence/files.js';
import { signReceipt } from '../core/evidence/receipt.js';
import type { ChangeClaim, PathChange } from '../core/generated/types.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { acceptedSigners, chosenContract } from '../core/policy/policy.js';
import { quote } from '../core/text.js';
import type { Target } from '../facts/target/policy.js';
import type { Repository } from '../git/repository.js';
import { storeFile } from '../git/write/commits.js';
import type { Tested, TestJob } from '../runner/run-tests.js';
import { keyFiles, listedSigner, loadKey } from '../signing/keys.js';
import type { Context } from './context.js';

/** Asked before a model or a test is run: neither is of use without a signature that the target accepts. */
export function signingKeyFor({ policy, name }: Target, contractName: string): KeyObject {
  const key = loadKey();
  listedSigner(
    key,
    acceptedSigners(policy, chosenContract(policy, contractName)),
    `of the contract ${quote(contractName)} on ${name}`,
  );
  return key;
}

/** The runner loads on demand: most commands that judge run nothing. */
export async function test(
  { repository, progress }: Context,
  job: Omit<TestJob, 'repository' | 'progress' | 'keyFiles'>,
): Promise<Tested> {
  const { runTests } = await import('../runner/run-tests.js');
  return runTests({ ...job, repository, progress, keyFiles: keyFiles() });
}

type Claim = Pick<ChangeClaim, 'id' | 'contract' | 'planSha256' | 'baseCommit' | 'changes'>;

export function storeReceipt(
  repository: Repository,
  claim: Claim,
  { tree, runs, sandbox }: Tested,
  key: KeyObject,
): Promise<PathChange> {
  const predicate = { ...claim, runs, sandbox, signedAt: new Date().toISOString(), gateVersion: GATE_VERSION };
  return storeFile(repository, receiptPathOf(claim.id), signReceipt(tree, predicate, key));
}
