import type { KeyObject } from 'node:crypto';
import { crypto } from '../crypto.js';
import { validate } from '../generated/envelope.js';
import type { Envelope, SignerEntry } from '../generated/types.js';
import { sha256 } from '../git/objects.js';
import { type Parsed, parseJson } from '../input/document.js';
import { validated } from '../input/validation.js';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';

/** DSSE's pre-authentication encoding: the bytes that are signed. */
export function preAuthentication(payloadType: string, payload: Uint8Array): Buffer {
  const header = `DSSEv1 ${Buffer.byteLength(payloadType)} ${payloadType} ${payload.length} `;
  return Buffer.concat([Buffer.from(header), payload]);
}

/** The public key as a policy lists it. */
export function listedKeyOf(privateKey: KeyObject): string {
  return crypto().createPublicKey(privateKey).export({ type: 'spki', format: 'der' }).toString('base64');
}

const keyIdOf = (listedKey: string) => sha256(Buffer.from(listedKey, 'base64'));

export function seal(statement: object, privateKey: KeyObject): Envelope {
  const payload = Buffer.from(JSON.stringify(statement));
  const sig = crypto().sign(null, preAuthentication(PAYLOAD_TYPE, payload), privateKey).toString('base64');
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid: keyIdOf(listedKeyOf(privateKey)), sig }],
  };
}

export const parseEnvelope = (bytes: Uint8Array): Parsed<Envelope> => validated(parseJson(bytes), validate);

/** Node's decoder reads both base64 alphabets, as DSSE asks. */
export const payloadOf = (envelope: Envelope) => Buffer.from(envelope.payload, 'base64');

/** Tries every signer's key: `keyid` is outside the signature, so it is never trusted. */
export function signerOf(envelope: Envelope, signers: SignerEntry[]): SignerEntry | undefined {
  const signed = preAuthentication(envelope.payloadType, payloadOf(envelope));
  return signers.find(({ key }) => {
    // A JWK loads many times faster than DER. The policy's schema has fixed the 12 bytes before the key.
    const x = Buffer.from(key, 'base64').subarray(12).toString('base64url');
    const publicKey = crypto().createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
    return envelope.signatures.some(({ sig }) => crypto().verify(null, signed, publicKey, Buffer.from(sig, 'base64')));
  });
}

/** The envelope as a Sigstore bundle, for verifiers such as cosign. */
export function sigstoreBundle(envelope: Envelope) {
  const standardBase64 = (text: string) => Buffer.from(text, 'base64').toString('base64');
  // cosign passes over a signature whose keyid is not the one that it would compute.
  const signatures = envelope.signatures.slice(0, 1).map(({ sig }) => ({ sig: standardBase64(sig) }));
  return {
    mediaType: 'application/vnd.dev.sigstore.bundle.v0.3+json',
    verificationMaterial: { publicKey: { hint: envelope.signatures[0]?.keyid ?? 'plangate' } },
    dsseEnvelope: { payloadType: envelope.payloadType, payload: standardBase64(envelope.payload), signatures },
  };
}
