import { PAYLOAD_TYPE, preAuthentication } from '../core/evidence/dsse.js';
import { refusal } from '../core/findings.js';
import type { Envelope, SignerEntry } from '../core/generated/types.js';

/** Holds a private key, or can reach one. */
export interface Signer {
  /** Its line in a policy. */
  readonly entry: { name: string; key: string };
  sign(bytes: Buffer): Promise<{ keyid: string; signature: Buffer }>;
}

/** Wraps a statement in a signed DSSE envelope. */
export async function seal(statement: object, signer: Signer): Promise<Envelope> {
  const payload = Buffer.from(JSON.stringify(statement));
  const { keyid, signature } = await signer.sign(preAuthentication(PAYLOAD_TYPE, payload));
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid, sig: signature.toString('base64') }],
  };
}

/** The name under which a policy lists this signer. `where` completes "among the signers". */
export function requireListed({ entry }: Signer, signers: SignerEntry[], where: string): string {
  const listed = signers.find(({ key }) => key === entry.key);
  if (listed) return listed.name;
  throw refusal('key-unlisted', `your key is not among the signers ${where}`, {
    detail: `Its entry: ${JSON.stringify(entry)}`,
    hint: 'add that line to "signers" in the policy on the target branch, and rebase open branches onto it. A contract with "signers" of its own needs the name too.',
  });
}
