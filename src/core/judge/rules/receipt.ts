import type { FindingCode } from '../../codes.js';
import { signerOf } from '../../evidence/dsse.js';
import { receiptPathOf } from '../../evidence/files.js';
import { signedTreeOf } from '../../evidence/receipt.js';
import { type Finding, finding } from '../../findings.js';
import type { Envelope, Receipt } from '../../generated/types.js';
import { disagreements } from '../../objects/file-state.js';
import { sha256 } from '../../objects/ids.js';
import { isOpenPlan } from '../../plan/plan.js';
import { acceptedSigners } from '../../policy/policy.js';
import { quote } from '../../text.js';
import type { Occasion } from '../occasions.js';
import { type Change, updateCommand } from './plan.js';

export interface SignedReceipt {
  envelope: Envelope;
  statement: Receipt;
  signer: string;
}

const BASE_IS_GONE =
  "run `gate attest` on the change's own branch. If a rebase of the branch that it was merged into did this, such as " +
  '`git pull --rebase`, undo that (`git reflog` has the old tip) and merge instead.';

/**
 * The receipt is well formed, and signed by someone whom the contract accepts.
 * Keys come from the target's policy, so a branch can't vouch for itself.
 */
export function signedReceipt(change: Change): { signed: SignedReceipt | null; findings: Finding[] } {
  const { displayName, receipt, policy, contract, contractName } = change;
  const unsigned = (code: FindingCode, message: string) => ({
    signed: null,
    findings: [finding(code, message, { path: receiptPathOf(change.id) })],
  });
  if (!receipt) return unsigned('receipt-missing', `${displayName} has no receipt`);
  if (receipt.problem !== undefined) return unsigned('receipt-invalid', `the receipt ${receipt.problem}`);

  const { envelope, statement } = receipt.value;
  const signer = signerOf(envelope, acceptedSigners(policy, contract));
  if (!signer) {
    const whom = `a signer whom the contract ${quote(contractName)} accepts`;
    return unsigned('signature-invalid', `the receipt has no valid signature by ${whom}`);
  }
  if (statement.problem !== undefined)
    return unsigned('receipt-invalid', `the receipt's statement ${statement.problem}`);
  return { signed: { envelope, statement: statement.value, signer: signer.name }, findings: [] };
}

/** The receipt names this id, contract and plan, so it can't be borrowed from another change or a looser contract. */
export function* namesThisChange(change: Change, { statement: { predicate } }: SignedReceipt): Generator<Finding> {
  const mismatch = (what: string) =>
    finding('receipt-mismatch', `the receipt is for ${what}`, { path: receiptPathOf(change.id) });
  if (predicate.id !== change.id) yield mismatch(`the change ${quote(predicate.id)}, not ${quote(change.id)}`);
  if (predicate.contract !== change.contractName)
    yield mismatch(`the contract ${quote(predicate.contract)}, not ${quote(change.contractName)}`);
  if (predicate.planSha256 !== sha256(change.planFile.bytes)) yield mismatch('another plan');
}

const unsignedPaths = ({ edits }: Change, { statement }: SignedReceipt) =>
  disagreements(statement.predicate.changes, edits);

/** The branch changes exactly the signed files, from and to the signed versions. So no edit can be added or moved. */
export function changesAreSigned(change: Change, signed: SignedReceipt, { name }: Occasion): Finding[] {
  // Before a merge, the last commit may be one that only the forge has, such as a reviewer's suggestion.
  const hint =
    name === 'merge' && isOpenPlan(change.plan)
      ? `run \`${updateCommand(change)}\` to test and sign the branch as it is now.`
      : undefined;
  return unsignedPaths(change, signed).map((path) =>
    finding('receipt-mismatch', `${change.displayName} and its receipt disagree about a file`, { path, hint }),
  );
}

/** Whether only the base can have moved. `changesAreSigned` answers for other edits, by path. */
function isOnAnotherBase(change: Change, signed: SignedReceipt): boolean {
  if (unsignedPaths(change, signed).length > 0) return false;
  return change.testedTree === null
    ? signed.statement.predicate.baseCommit !== change.base.commit
    : change.testedTree !== signedTreeOf(signed.statement);
}

/** The receipt's tree is the head's. Stale is the mild verdict, for intact edits on a base that has moved. */
export function treeWasTested(change: Change, signed: SignedReceipt): Finding[] {
  if (change.signedBase !== 'in-target' || !isOnAnotherBase(change, signed)) return [];
  const message = `the signed edits of ${change.displayName} are intact, but were tested on an earlier base`;
  return [finding('receipt-stale', message)];
}

/** That other base must be one that the target really had, or the tests may have run on anything. */
export function signedBaseIsKnown(change: Change, signed: SignedReceipt): Finding[] {
  const { displayName, signedBase } = change;
  if (signedBase === 'in-target' || !isOnAnotherBase(change, signed)) return [];
  if (signedBase === 'unknown') {
    return [
      finding('history-incomplete', `this clone is too shallow to find the base on which ${displayName} was tested`),
    ];
  }
  const message = `${displayName} was tested on a base that is not in the target's history`;
  return [finding('receipt-mismatch', message, { hint: BASE_IS_GONE })];
}
