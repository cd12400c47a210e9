import { approvalStatement, retiredHashOf } from '../../core/evidence/approval.js';
import { approvalPathOf, branchOf } from '../../core/evidence/files.js';
import { sshKeyBlobOf } from '../../core/evidence/ssh-signature.js';
import { refusal } from '../../core/findings.js';
import type { TestsClaim } from '../../core/generated/types.js';
import { GATE_VERSION } from '../../core/generated/version.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { sha256 } from '../../core/objects/ids.js';
import { quote, shellWord, toJson } from '../../core/text.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../../git/context.js';
import { HEADS, REMOTES } from '../../git/read/refs.js';
import { branchRefOf, findRevision, type Revision, remoteOf } from '../../git/read/revision.js';
import { checkoutOn } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch, createBranch } from '../../git/write/branches.js';
import { composeMessage, makeCommit, storeFile, treeWith } from '../../git/write/commits.js';
import { type Signer, seal } from '../../signing/signer.js';
import { namedSshKey, sshKeysInAgent, sshKeysOnDisk, sshSigner } from '../../signing/ssh.js';

/** The user's SSH key, if the target lists it. Asked before the person is, whose yes would be of no use without it. */
export async function approverFor(
  { request, repository }: Context,
  { policy, name }: Target,
  keyFile?: string,
): Promise<Signer> {
  const keys = keyFile
    ? [await namedSshKey(request, keyFile)]
    : [...sshKeysOnDisk(await repository.setting('user.signingkey')), ...(await sshKeysInAgent(request))];
  for (const key of keys) {
    const listed = policy.approvers.find((approver) => sshKeyBlobOf(approver.key).equals(sshKeyBlobOf(key.publicKey)));
    if (listed) return sshSigner(request, key, listed.name, (await repository.setting('gpg.ssh.program')) || undefined);
  }
  if (!keys[0])
    throw refusal('key-missing', 'you have no SSH key in ~/.ssh or in an agent', {
      hint: 'name one with --key, or make one with `ssh-keygen -t ed25519`.',
    });
  throw refusal('key-unlisted', `your SSH key is not among the approvers on ${name}`, {
    detail: `Its entry: ${JSON.stringify({ name: (await repository.setting('user.name')) ?? 'NAME', key: keys[0].publicKey })}`,
    hint: 'add that to "approvers" in the policy on the target branch, and run `gate update` on the change.',
  });
}

/** Makes the commit that adds an approval of just what the verdict saw. No branch points at it yet. */
export async function commitApproval(
  repository: Repository,
  head: Revision,
  change: Change,
  tests: TestsClaim | null,
  signer: Signer,
): Promise<string> {
  const statement = approvalStatement({
    id: change.id,
    planSha256: sha256(change.planFile.bytes),
    changes: change.edits,
    retired: tests?.retired ?? [],
    retiredSha256: retiredHashOf(tests),
    approvedAt: new Date().toISOString(),
    gateVersion: GATE_VERSION,
  });
  const file = await storeFile(
    repository,
    approvalPathOf(change.id),
    Buffer.from(toJson(await seal(statement, signer))),
  );
  const tree = await treeWith(repository, (await repository.objects.commit(head.commit)).tree, [file]);
  const message = await composeMessage(repository, change.policy.commits, `Approval: ${change.plan.goal}`);
  return makeCommit(repository, tree, [head.commit], message);
}

/** A branch to approve. A reviewer often has it only as the remote's. */
export interface BranchUnderReview extends Revision {
  branch: string;
  ref: string;
}

export async function findBranchToApprove(repository: Repository, name: string): Promise<BranchUnderReview> {
  for (const candidate of [name, branchOf(name), `origin/${name}`, `origin/${branchOf(name)}`]) {
    const ref = await branchRefOf(repository, candidate);
    const revision = ref && (await findRevision(repository, candidate));
    if (ref && revision && revision.branch !== undefined) return { ...revision, branch: revision.branch, ref };
  }
  throw refusal('usage', `${quote(name)} is no branch here`, {
    hint: 'run `git fetch`, then name the branch, such as origin/agent/x.',
  });
}

export async function requireUnmoved(repository: Repository, { ref, name, commit }: BranchUnderReview): Promise<void> {
  repository.forgetRefsAndSettings();
  if ((await repository.branches()).commits.get(ref) === commit) return;
  throw refusal('branch-moved', `${name} has moved since it was shown, so nothing was signed`, {
    hint: `run \`gate approve ${shellWord(name)}\` again.`,
  });
}

/** Puts the approval on a local branch where that disturbs nothing, and gives the command that publishes it, if any. */
export async function storeApproval(
  repository: Repository,
  head: BranchUnderReview,
  commit: string,
): Promise<string | undefined> {
  const { ref, branch } = head;
  const isLocal = ref.startsWith(HEADS);
  const remote = isLocal ? await remoteOf(repository, branch) : ref.slice(REMOTES.length, -branch.length - 1);
  const push = (refspec: string) => remote && `git push ${shellWord(remote)} ${shellWord(refspec)}`;
  const local = (await repository.branches()).commits.get(HEADS + branch);
  if (isLocal || (local === head.commit && !(await checkoutOn(repository, branch)))) {
    await advanceBranch(repository, { branch, from: head.commit, to: commit });
  } else if (local === undefined) {
    await createBranch(repository, branch, commit);
  } else {
    return push(`${commit}:${HEADS}${branch}`);
  }
  return push(branch);
}
