import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { listedKeyOf } from '../core/evidence/dsse.js';
import { refusal } from '../core/findings.js';
import type { SignerEntry } from '../core/generated/types.js';
import { errorCodeOf, textIfPresent } from '../system/files.js';

const usualKeyFile = () => join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'gate/key.pem');

export const keyFile = () => resolve(process.env.GATE_KEY_FILE || usualKeyFile());

/** Every file that may hold a key, in use or not. */
export const keyFiles = () => [keyFile(), resolve(usualKeyFile())];

export function loadKey(): KeyObject {
  const source = process.env.GATE_KEY ? 'GATE_KEY' : keyFile();
  const pem = process.env.GATE_KEY || textIfPresent(source);
  if (pem === undefined) throw refusal('key-missing', `there is no signing key at ${source}`);
  const key = parseKey(pem.trim());
  if (key?.asymmetricKeyType === 'ed25519') return key;
  throw refusal('key-missing', `${source} does not hold an Ed25519 private key as unencrypted PKCS#8 PEM in UTF-8`, {
    hint: 'restore the whole key, line breaks included, or move it aside and run `gate keygen`.',
  });
}

function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPrivateKey({ key: pem, passphrase: '' });
  } catch {
    return undefined;
  }
}

export function signerEntry(key: KeyObject): SignerEntry {
  return { name: [process.env.USER, hostname()].filter(Boolean).join('@'), key: listedKeyOf(key) };
}

export function listedSigner(key: KeyObject, signers: SignerEntry[], whom: string): SignerEntry {
  const entry = signerEntry(key);
  const signer = signers.find((listed) => listed.key === entry.key);
  if (signer) return signer;
  throw refusal('key-unlisted', `your key is not among the signers ${whom}`, {
    detail: `Its entry: ${JSON.stringify(entry)}`,
    hint: 'add that line to "signers" in the policy on the target branch, and rebase open branches onto it. A contract with "signers" of its own needs the name too.',
  });
}

/** Gives the file if it made one. It never overwrites a key, and never leaves half of one. */
export function makeKeyIfMissing(): string | undefined {
  const file = keyFile();
  if (process.env.GATE_KEY || existsSync(file)) return undefined;
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const draft = `${file}.${process.pid}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, pem, { mode: 0o600, flag: 'wx' });
    linkSync(draft, file);
    return file;
  } catch (error) {
    if (errorCodeOf(error) === 'EEXIST') return undefined;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}
