import type { KeyObject } from 'node:crypto';
import { parseEnvelope, payloadOf, STATEMENT_TYPE, seal } from '../core/evidence/dsse.js';
import { validate } from '../core/generated/decision.js';
import type { Decision, DecisionStatement, Envelope } from '../core/generated/types.js';
import { type Parsed, parseJson } from '../core/input/document.js';
import { validated } from '../core/input/validation.js';

export function logLine(policyCommit: string, decision: Decision, privateKey: KeyObject): string {
  const statement: DecisionStatement = {
    _type: STATEMENT_TYPE,
    subject: [{ name: 'policy', digest: { gitCommit: policyCommit } }],
    predicateType: 'urn:plangate:tool:v1',
    predicate: decision,
  };
  return `${JSON.stringify(seal(statement, privateKey))}\n`;
}

/** As read, before anyone has checked who signed it. */
export function parseLogLine(line: string): Parsed<{ envelope: Envelope; policyCommit: string; decision: Decision }> {
  const envelope = parseEnvelope(Buffer.from(line));
  if (envelope.problem !== undefined) return envelope;
  const statement = validated(parseJson(payloadOf(envelope.value)), validate);
  if (statement.problem !== undefined) return { problem: `has a statement that ${statement.problem}` };
  const { subject, predicate } = statement.value;
  return { value: { envelope: envelope.value, policyCommit: subject[0]?.digest.gitCommit ?? '', decision: predicate } };
}
