import { signerOf } from '../../evidence/dsse.js';
import { receiptPathOf } from '../../evidence/files.js';
import { signedTreeOf } from '../../evidence/receipt.js';
import { type Finding, finding } from '../../findings.js';
import type { Envelope, Receipt, Run } from '../../generated/types.js';
import { disagreements } from '../../git/file-state.js';
import { sha256 } from '../../git/objects.js';
import { acceptedSigners } from '../../policy/policy.js';
import { quote } from '../../text.js';
import { runPassed } from './commands.js';
import type { Change } from './plan.js';

export interface SignedReceipt {
  envelope: Envelope;
  statement: Receipt;
  signer: string;
}

const SANDBOXES = ['bubblewrap'];

const BASE_IS_GONE =
  "run `gate attest` on the change's own branch. If a rebase of the branch that it was merged into did this, such as " +
  '`git pull --rebase`, undo that (`git reflog` has the old tip) and merge instead.';

/** V6. Keys come from the target's policy, so a branch can't vouch for itself. */
export function signedReceipt(change: Change): { signed?: SignedReceipt; findings: Finding[] } {
  const { displayName, receipt, policy, contract, contractName } = change;
  const where = { path: receiptPathOf(change.id) };
  if (!receipt) return { findings: [finding('receipt-missing', `${displayName} has no receipt`, where)] };
  if (receipt.problem !== undefined)
    return { findings: [finding('receipt-invalid', `the receipt ${receipt.problem}`, where)] };

  const { envelope, statement } = receipt.value;
  const signer = signerOf(envelope, acceptedSigners(policy, contract));
  if (!signer) {
    const message = `the receipt has no valid signature by a signer whom the contract ${quote(contractName)} accepts`;
    return { findings: [finding('signature-invalid', message, where)] };
  }
  if (statement.problem !== undefined) {
    return { findings: [finding('receipt-invalid', `the receipt's statement ${statement.problem}`, where)] };
  }
  return { signed: { envelope, statement: statement.value, signer: signer.name }, findings: [] };
}

/** V7. A receipt can't be borrowed from another change or a looser contract. */
export function* namesThisChange(change: Change, { statement: { predicate } }: SignedReceipt): Generator<Finding> {
  const mismatch = (what: string) =>
    finding('receipt-mismatch', `the receipt is for ${what}`, { path: receiptPathOf(change.id) });
  if (predicate.id !== change.id) yield mismatch(`the change ${quote(predicate.id)}, not ${quote(change.id)}`);
  if (predicate.contract !== change.contractName)
    yield mismatch(`the contract ${quote(predicate.contract)}, not ${quote(change.contractName)}`);
  if (predicate.planSha256 !== sha256(change.planFile.bytes)) yield mismatch('another plan');
}

/** V8. A contract that is tightened applies at once to receipts made before. */
export function* runsMeetContract(
  { plan, contract }: Change,
  { statement: { predicate } }: SignedReceipt,
): Generator<Finding> {
  const shows = (role: Run['role'], command: string, outcome: 'passed' | 'failed') => {
    const runs = predicate.runs.filter((run) => run.role === role && run.command === command);
    return runs.length > 0 && runs.every((run) => (runPassed(run) ? 'passed' : 'failed') === outcome);
  };
  const lacks = (what: string) => finding('receipt-insufficient', `the receipt does not show that ${what}`);
  const test = plan.test_command;
  if (!shows('test', test, 'passed')) yield lacks(`the test ${quote(test)} passed`);
  if (contract.failFirst && !shows('fail-first', test, 'failed')) yield lacks('the test failed without the change');
  for (const check of contract.checks) {
    if (!shows('check', check, 'passed')) yield lacks(`the check ${quote(check)} passed`);
  }
  if (contract.sandbox === 'required' && !SANDBOXES.includes(predicate.sandbox))
    yield lacks('the test ran in a sandbox');
}

const unsignedPaths = ({ edits }: Change, { statement }: SignedReceipt) =>
  disagreements(statement.predicate.changes, edits);

/** V10. Both versions of each file are signed, so that an edit can't be moved onto other content. */
export function changesAreSigned(change: Change, signed: SignedReceipt): Finding[] {
  return unsignedPaths(change, signed).map((path) =>
    finding('receipt-mismatch', `${change.displayName} and its receipt disagree about a file`, { path }),
  );
}

/** V11. Stale is the mild verdict, for intact edits on a base that the target really had. */
export function treeWasTested(change: Change, signed: SignedReceipt): Finding[] {
  const { displayName, testedTree, signedBase } = change;
  if (testedTree === signedTreeOf(signed.statement)) return [];
  if (unsignedPaths(change, signed).length > 0) return []; // V10 has refused it, by path.
  if (testedTree === undefined && signed.statement.predicate.baseCommit === change.base.commit) return [];
  if (signedBase === 'unknown')
    return [
      finding('history-incomplete', `this clone is too shallow to find the base on which ${displayName} was tested`),
    ];
  return signedBase === 'in-target'
    ? [finding('receipt-stale', `the signed edits of ${displayName} are intact, but were tested on an earlier base`)]
    : [
        finding('receipt-mismatch', `${displayName} was tested on a base that is not in the target's history`, {
          hint: BASE_IS_GONE,
        }),
      ];
}
