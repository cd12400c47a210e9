import { parseEnvelope, payloadOf, STATEMENT_TYPE } from '../core/evidence/dsse.js';
import { validate } from '../core/generated/decision.js';
import type { Decision, DecisionStatement, Envelope } from '../core/generated/types.js';
import { type Parsed, parseJson } from '../core/input/document.js';
import { validated } from '../core/input/validation.js';
import { type Signer, seal } from '../signing/signer.js';

export async function logLine(policyCommit: string, decision: Decision, signer: Signer): Promise<string> {
  const statement: DecisionStatement = {
    _type: STATEMENT_TYPE,
    subject: [{ name: 'policy', digest: { gitCommit: policyCommit } }],
    predicateType: 'urn:plangate:tool:v1',
    predicate: decision,
  };
  return `${JSON.stringify(await seal(statement, signer))}\n`;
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
