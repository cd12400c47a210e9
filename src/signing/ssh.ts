import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { APPROVAL_NAMESPACE } from '../core/evidence/approval.js';
import { sshKeyBlobOf } from '../core/evidence/ssh-signature.js';
import { refusal } from '../core/findings.js';
import { sha256 } from '../core/objects/ids.js';
import { singleLine } from '../core/text.js';
import { ifPresent, textIfPresent } from '../system/files.js';
import type { RequestScope } from '../system/request.js';
import type { Signer } from './signer.js';

/** In the order in which `init` prefers them. */
const USUAL_KEYS = ['id_ed25519_sk', 'id_ecdsa_sk', 'id_ed25519', 'id_ecdsa', 'id_rsa'];
const PUBLIC_KEY = /^(ssh-(ed25519|rsa)|ecdsa-sha2-\S+|sk-\S+@openssh\.com) +[A-Za-z0-9+/]+=*/;

/** An SSH key that the user has. Without a file, only the agent holds it. */
export interface SshKey {
  /** Its type and its bytes, without the comment. */
  publicKey: string;
  file?: string;
}

const inHome = (path: string) => path.replace(/^~(?=\/)/, homedir());
const publicKeyIn = (text = '') => PUBLIC_KEY.exec(text.trim())?.[0];

/** Either half of a pair. ssh-keygen asks the agent first, and then reads the private half. */
function keyInFile(given: string): SshKey | undefined {
  const file = resolve(inHome(given));
  const privateHalf = file.replace(/\.pub$/, '');
  const publicKey = publicKeyIn(textIfPresent(file)) ?? publicKeyIn(textIfPresent(`${file}.pub`));
  return publicKey ? { publicKey, file: existsSync(privateHalf) ? privateHalf : file } : undefined;
}

/** The key that `--key` names. */
export async function namedSshKey(request: RequestScope, file: string): Promise<SshKey> {
  if (!existsSync(file)) throw refusal('key-missing', `there is no SSH key at ${file}`, { hint: 'check --key.' });
  const known = keyInFile(file);
  const publicKey = known?.publicKey ?? publicKeyIn(await sshKeygen(request, ['-y', '-f', file]));
  if (!publicKey)
    throw refusal('key-missing', `${file} is no SSH key that gate can check`, {
      hint: 'use an Ed25519, RSA, ECDSA or hardware key.',
    });
  return known ?? { publicKey, file };
}

/** git's `user.signingKey` if that is an SSH key, then those in ~/.ssh. */
export function sshKeysOnDisk(signingKey: string | undefined): SshKey[] {
  const literal = publicKeyIn(signingKey?.replace(/^key::/, ''));
  const folder = join(homedir(), '.ssh');
  const names = new Set([
    ...USUAL_KEYS.map((name) => `${name}.pub`),
    ...(ifPresent(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith('.pub')),
  ]);
  const ofGit = literal ? { publicKey: literal } : signingKey ? keyInFile(signingKey) : undefined;
  return [ofGit, ...[...names].map((name) => keyInFile(join(folder, name)))].filter((key) => key !== undefined);
}

export async function sshKeysInAgent(request: RequestScope): Promise<SshKey[]> {
  const { stdout = '' } = await execa('ssh-add', ['-L'], {
    reject: false,
    stdin: 'ignore',
    cancelSignal: request.signal,
  });
  return stdout
    .split('\n')
    .flatMap((line) => publicKeyIn(line) ?? [])
    .map((publicKey) => ({ publicKey }));
}

/** Signs as git does, through `gpg.ssh.program` or ssh-keygen, so that agents, hardware and password managers work. */
export function sshSigner(request: RequestScope, { publicKey, file }: SshKey, name: string, program?: string): Signer {
  const sign: Signer['sign'] = (bytes) =>
    request.temp.withFolder(async (folder) => {
      const [message, publicFile] = [join(folder, 'approval'), join(folder, 'key.pub')];
      writeFileSync(message, bytes);
      writeFileSync(publicFile, `${publicKey}\n`);
      const args = ['-Y', 'sign', '-n', APPROVAL_NAMESPACE, '-f', file ? resolve(file) : publicFile, message];
      // Away from the checkout, where a relative path could name a program that the change brings.
      await sshKeygen(request, program ? args : ['-q', ...args], { program: program && inHome(program), cwd: folder });
      return { keyid: sha256(sshKeyBlobOf(publicKey)), signature: readFileSync(`${message}.sig`) };
    });
  return { entry: { name, key: publicKey }, sign };
}

/** It keeps the terminal, where it asks for a passphrase or a touch. */
async function sshKeygen(
  request: RequestScope,
  args: string[],
  { program = 'ssh-keygen', cwd }: { program?: string; cwd?: string } = {},
): Promise<string> {
  const shown = process.stderr.isTTY ? (['pipe', 'inherit'] as const) : 'pipe';
  const result = await execa(program, args, {
    cwd,
    reject: false,
    stdin: 'inherit',
    stderr: shown,
    cancelSignal: request.signal,
  });
  if (result.exitCode === 0) return result.stdout;
  if (result.code === 'ENOENT') {
    throw refusal('command-not-found', `${program}, which signs an approval, was not found`, {
      hint:
        program === 'ssh-keygen' ? 'install the OpenSSH client, version 8.2 or later.' : "check git's gpg.ssh.program.",
      cause: result,
    });
  }
  throw refusal(
    'key-missing',
    `${program} could not use the key: ${singleLine(`${result.stderr}`) || result.shortMessage}`,
    {
      hint: 'check the passphrase, or add the key to your agent with `ssh-add`.',
      cause: result,
    },
  );
}
