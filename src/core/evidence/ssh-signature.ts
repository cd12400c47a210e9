// Checks what `ssh-keygen -Y sign` writes (OpenSSH's PROTOCOL.sshsig), so that verifying needs no OpenSSH.
import type { JsonWebKey } from 'node:crypto';
import { crypto } from '../crypto.js';

const MAGIC = Buffer.from('SSHSIG');
const ARMOUR = /^\s*-----BEGIN SSH SIGNATURE-----([A-Za-z0-9+/=\s]+)-----END SSH SIGNATURE-----\s*$/;
const MIN_RSA_BYTES = 128;

const CURVES: Record<string, { crv: string; hash: string; size: number }> = {
  nistp256: { crv: 'P-256', hash: 'sha256', size: 32 },
  nistp384: { crv: 'P-384', hash: 'sha384', size: 48 },
  nistp521: { crv: 'P-521', hash: 'sha512', size: 66 },
};

/** In a key's line, as in authorized_keys. Without it, a hardware key's signature must show that it was touched. */
export const NO_TOUCH = 'no-touch-required';
const WAS_TOUCHED = 0x01;

const wordsOf = (line: string) => line.trim().split(/\s+/);

/** The bytes of a public key, from its line in a .pub file. */
export const sshKeyBlobOf = (line: string) =>
  Buffer.from(wordsOf(line).filter((word) => word !== NO_TOUCH)[1] ?? '', 'base64');

/** Whether `publicKey`, a line of a .pub file, has signed `message` in this namespace. */
export function isSshSignature(armoured: string, publicKey: string, namespace: string, message: Buffer): boolean {
  try {
    const file = new SshReader(Buffer.from(ARMOUR.exec(armoured)?.[1] ?? '', 'base64'));
    if (!file.bytes(MAGIC.length).equals(MAGIC) || file.bytes(4).readUInt32BE() !== 1) return false;
    const [key, signedIn, _reserved, hashName, signature] = [
      file.string(),
      file.text(),
      file.string(),
      file.text(),
      file.string(),
    ];
    if (!key.equals(sshKeyBlobOf(publicKey)) || signedIn !== namespace || !['sha256', 'sha512'].includes(hashName))
      return false;
    const parts = [Buffer.from(namespace), Buffer.alloc(0), Buffer.from(hashName), digest(hashName, message)];
    const signed = Buffer.concat([MAGIC, ...parts.flatMap(withLength)]);
    return verifies(new SshReader(key), new SshReader(signature), signed, !wordsOf(publicKey).includes(NO_TOUCH));
  } catch {
    // Cut short, or holding what is no key.
    return false;
  }
}

function verifies(key: SshReader, signature: SshReader, signed: Buffer, needsTouch: boolean): boolean {
  const [type, algorithm, raw] = [key.text(), signature.text(), signature.string()];
  const check = (hash: string | null, jwk: JsonWebKey, bytes: Buffer) => {
    // A hardware key signs hashes of its application and of the message, around its flags and its counter.
    const flags = type.startsWith('sk-') ? signature.bytes(5) : undefined;
    if (flags && needsTouch && !(flags.readUInt8() & WAS_TOUCHED)) return false;
    const data = flags ? Buffer.concat([digest('sha256', key.string()), flags, digest('sha256', signed)]) : signed;
    return crypto().verify(
      hash,
      data,
      { key: crypto().createPublicKey({ format: 'jwk', key: jwk }), dsaEncoding: 'ieee-p1363' },
      bytes,
    );
  };
  if (type === 'ssh-rsa') {
    // Not "ssh-rsa" itself, which is SHA-1.
    const bits = /^rsa-sha2-(256|512)$/.exec(algorithm)?.[1];
    const [e, n] = [key.number(), key.number()];
    return (
      bits !== undefined &&
      n.length >= MIN_RSA_BYTES &&
      check(`sha${bits}`, { kty: 'RSA', e: base64(e), n: base64(n) }, padded(raw, n.length))
    );
  }
  if (algorithm !== type) return false;
  if (type.includes('ed25519')) return check(null, { kty: 'OKP', crv: 'Ed25519', x: base64(key.string()) }, raw);
  const curve = CURVES[key.text()];
  if (!curve) return false;
  const { crv, hash, size } = curve;
  const [point, numbers] = [key.string(), new SshReader(raw)];
  const jwk = { kty: 'EC', crv, x: base64(point.subarray(1, 1 + size)), y: base64(point.subarray(1 + size)) };
  return check(hash, jwk, Buffer.concat([padded(numbers.number(), size), padded(numbers.number(), size)]));
}

const digest = (name: string, bytes: Buffer) => crypto().createHash(name).update(bytes).digest();
const base64 = (bytes: Buffer) => bytes.toString('base64url');
const padded = (bytes: Buffer, size: number) => Buffer.concat([Buffer.alloc(size - bytes.length), bytes]);

function withLength(bytes: Buffer): Buffer[] {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return [length, bytes];
}

/** Reads SSH's wire format, and throws where it ends too early. */
class SshReader {
  constructor(private rest: Buffer) {}

  bytes(count: number): Buffer {
    if (count > this.rest.length) throw new RangeError('the data ends too early');
    const taken = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return taken;
  }

  string(): Buffer {
    return this.bytes(this.bytes(4).readUInt32BE());
  }

  text(): string {
    return this.string().toString();
  }

  /** Without the zero that keeps it positive. */
  number(): Buffer {
    const bytes = this.string();
    return bytes[0] === 0 ? bytes.subarray(1) : bytes;
  }
}
