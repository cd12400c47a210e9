import type { KeyObject } from 'node:crypto';
import { validate } from '../generated/receipt.js';
import type { ChangeClaim, Envelope, Receipt } from '../generated/types.js';
import { type Parsed, parseJson } from '../input/document.js';
import { validated } from '../input/validation.js';
import { toJson } from '../text.js';
import { parseEnvelope, payloadOf, STATEMENT_TYPE, seal } from './dsse.js';

/** A receipt file as read, before anyone has checked who signed it. */
export interface ReceiptFile {
  envelope: Envelope;
  statement: Parsed<Receipt>;
}

export function signReceipt(testedTree: string, claim: ChangeClaim, privateKey: KeyObject): Buffer {
  const statement: Receipt = {
    _type: STATEMENT_TYPE,
    subject: [{ name: 'tree', digest: { gitTree: testedTree } }],
    predicateType: 'urn:plangate:change:v1',
    predicate: claim,
  };
  return Buffer.from(toJson(seal(statement, privateKey)));
}

export function parseReceipt(bytes: Uint8Array): Parsed<ReceiptFile> {
  const envelope = parseEnvelope(bytes);
  if (envelope.problem !== undefined) return envelope;
  return { value: { envelope: envelope.value, statement: validated(parseJson(payloadOf(envelope.value)), validate) } };
}

export const signedTreeOf = (receipt: Receipt) => receipt.subject[0]?.digest.gitTree;
