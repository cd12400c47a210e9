import { validate } from '../generated/receipt.js';
import type { ChangeClaim, Envelope, Receipt } from '../generated/types.js';
import { type Parsed, parseJson } from '../input/document.js';
import { validated } from '../input/validation.js';
import { parseEnvelope, payloadOf, STATEMENT_TYPE } from './dsse.js';

/** A receipt file as read, before anyone has checked who signed it. */
export interface ReceiptFile {
  envelope: Envelope;
  statement: Parsed<Receipt>;
}

export function receiptStatement(testedTree: string, claim: ChangeClaim): Receipt {
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: 'tree', digest: { gitTree: testedTree } }],
    predicateType: 'urn:plangate:change:v1',
    predicate: claim,
  };
}

export function parseReceipt(bytes: Uint8Array): Parsed<ReceiptFile> {
  const envelope = parseEnvelope(bytes);
  if (envelope.problem !== undefined) return envelope;
  return { value: { envelope: envelope.value, statement: validated(parseJson(payloadOf(envelope.value)), validate) } };
}

export const signedTreeOf = (receipt: Receipt) => receipt.subject[0]?.digest.gitTree;
