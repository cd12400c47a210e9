import type { KeyObject } from 'node:crypto';
import { crypto } from '../crypto.js';
import { validate } from '../generated/envelope.js';
import type { Envelope, SignerEntry } from '../generated/types.js';
import { type Parsed, parseJson } from '../input/document.js';
import { validated } from '../input/validation.js';

export const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';

/** DSSE's pre-authentication encoding: the bytes that are signed. */
export function preAuthentication(payloadType: string, payload: Uint8Array): Buffer {
  const header = `DSSEv1 ${Buffer.byteLength(payloadType)} ${payloadType} ${payload.length} `;
  return Buffer.concat([Buffer.from(header), payload]);
}

export const parseEnvelope = (bytes: Uint8Array): Parsed<Envelope> => validated(parseJson(bytes), validate);

/** Node's decoder reads both base64 alphabets, as DSSE asks. */
export const payloadOf = (envelope: Envelope) => Buffer.from(envelope.payload, 'base64');

/** Tries every signer's key: `keyid` is outside the signature, so it is never trusted. */
export function signerOf(envelope: Envelope, signers: SignerEntry[]): SignerEntry | undefined {
  const signed = preAuthentication(envelope.payloadType, payloadOf(envelope));
  return signers.find((signer) =>
    envelope.signatures.some(({ sig }) =>
      crypto().verify(null, signed, publicKeyOf(signer), Buffer.from(sig, 'base64')),
    ),
  );
}

const publicKeys = new WeakMap<SignerEntry, KeyObject>();

function publicKeyOf(signer: SignerEntry): KeyObject {
  // A JWK loads many times faster than DER. The policy's schema has fixed the 12 bytes before the key.
  const x = Buffer.from(signer.key, 'base64').subarray(12).toString('base64url');
  const key =
    publicKeys.get(signer) ?? crypto().createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  publicKeys.set(signer, key);
  return key;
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
