import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { existsSync, linkSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, resolve } from 'node:path';
import { refusal } from '../core/findings.js';
import { sha256 } from '../core/objects/ids.js';
import { runningWork } from '../system/environment.js';
import { errorCodeOf, makeFolders, textIfPresent } from '../system/files.js';
import { userFolder } from '../system/user-folders.js';
import type { Signer } from './signer.js';

const usualKeyFile = () => userFolder('config', 'gate/key.pem');

export const keyFile = () => resolve(process.env.GATE_KEY_FILE || usualKeyFile());

/** Every file that may hold a key, in use or not. */
export const keyFiles = () => [keyFile(), resolve(usualKeyFile())];

/** The signer that holds this machine's Ed25519 key. */
export function loadSigner(): Signer {
  const privateKey = loadKey();
  const publicKey = createPublicKey(privateKey).export({ type: 'spki', format: 'der' });
  return {
    entry: { name: [process.env.USER, hostname()].filter(Boolean).join('@'), key: publicKey.toString('base64') },
    sign: async (bytes) => ({ keyid: sha256(publicKey), signature: sign(null, bytes, privateKey) }),
  };
}

function loadKey(): KeyObject {
  if (runningWork())
    throw refusal('key-missing', 'under `gate work` the agent has no signing key', {
      hint: 'gate signs when the agent exits. To check the work before that, run `gate attest --dry-run --commit`.',
    });
  const source = process.env.GATE_KEY ? 'GATE_KEY' : keyFile();
  const pem = process.env.GATE_KEY || textIfPresent(source);
  if (pem === undefined) throw refusal('key-missing', `there is no signing key at ${source}`);
  try {
    const key = createPrivateKey({ key: pem.trim(), passphrase: '' });
    if (key.asymmetricKeyType === 'ed25519') return key;
    throw new Error(`its type is ${key.asymmetricKeyType}`);
  } catch (cause) {
    throw refusal('key-missing', `${source} does not hold an Ed25519 private key as unencrypted PKCS#8 PEM in UTF-8`, {
      hint: 'restore the whole key, line breaks included, or move it aside and run `gate keygen`.',
      cause,
    });
  }
}

/** Gives the file if it made one. It never overwrites a key, and never leaves half of one. */
export function makeKeyIfMissing(): string | undefined {
  const file = keyFile();
  if (process.env.GATE_KEY || existsSync(file)) return undefined;
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const draft = `${file}.${process.pid}`;
  makeFolders(dirname(file), 0o700);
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
