import { sign } from 'node:crypto';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
export const RECEIPT = '.gate/add/receipt.json';
export const PLAN = '.gate/add/plan.json';

/** Signs without the product's code, as someone who holds the key could. */
export function envelopeOf(statement, { privateKey }) {
  const payload = JSON.stringify(statement);
  const signed = `DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${Buffer.byteLength(payload)} ${payload}`;
  const sig = sign(null, Buffer.from(signed), privateKey).toString('base64');
  return { payloadType: PAYLOAD_TYPE, payload: Buffer.from(payload).toString('base64'), signatures: [{ sig }] };
}

export const envelopeOn = (scene, rev = 'agent/add') => JSON.parse(scene.git('show', `${rev}:${RECEIPT}`));

export const statementOn = (scene, rev) => JSON.parse(Buffer.from(envelopeOn(scene, rev).payload, 'base64'));

/** Commits agent/add's receipt again, edited and validly signed. */
export function signAgain(scene, edit, signer = scene.signer) {
  const statement = statementOn(scene);
  edit(statement.predicate, statement);
  return scene.onBranch('agent/add', () => scene.commit({ [RECEIPT]: JSON.stringify(envelopeOf(statement, signer)) }));
}
