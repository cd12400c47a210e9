import { validate } from '../generated/approval.js';
import type { Approval, ApprovalClaim, Approver, Envelope, TestsClaim } from '../generated/types.js';
import { type Parsed, parseJson } from '../input/document.js';
import { validated } from '../input/validation.js';
import { parseEnvelope, payloadOf, preAuthentication, STATEMENT_TYPE } from './dsse.js';
import { isSshSignature } from './ssh-signature.js';
import { hashOfList } from './test-lists.js';

export const APPROVAL_NAMESPACE = 'plangate';

/** An approval file as read, before anyone has checked who signed it. */
export interface ApprovalFile {
  envelope: Envelope;
  claim: ApprovalClaim;
}

export function approvalStatement(claim: ApprovalClaim): Approval {
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: 'plan', digest: { sha256: claim.planSha256 } }],
    predicateType: 'urn:plangate:approval:v1',
    predicate: claim,
  };
}

export function parseApproval(bytes: Uint8Array): Parsed<ApprovalFile> {
  const envelope = parseEnvelope(bytes);
  if (envelope.problem !== undefined) return envelope;
  const statement = validated(parseJson(payloadOf(envelope.value)), validate);
  if (statement.problem !== undefined) return { problem: `has a statement that ${statement.problem}` };
  return { value: { envelope: envelope.value, claim: statement.value.predicate } };
}

export function approverOf({ envelope }: ApprovalFile, approvers: Approver[]): Approver | undefined {
  const signed = preAuthentication(envelope.payloadType, payloadOf(envelope));
  const signatures = envelope.signatures.map(({ sig }) => Buffer.from(sig, 'base64').toString());
  return approvers.find(({ key }) =>
    signatures.some((armoured) => isSshSignature(armoured, key, APPROVAL_NAMESPACE, signed)),
  );
}

/** The retired tests as a receipt or an approval pins them down, whether or not their list was cut. */
export const retiredHashOf = (tests: TestsClaim | null) => tests?.retiredSha256 ?? hashOfList(tests?.retired ?? []);
