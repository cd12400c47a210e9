import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A key pair made by stock ssh-keygen, with its entry for `approvers`. */
export function sshKeyIn(folder, name, { type = ['ed25519'], passphrase = '' } = {}) {
  const file = join(folder, name);
  execFileSync('ssh-keygen', ['-q', '-t', ...type, '-N', passphrase, '-C', name, '-f', file]);
  return { file, entry: { name, key: readFileSync(`${file}.pub`, 'utf8').trim() } };
}

export const sshSign = ({ file }, message, namespace = 'plangate', ...flags) =>
  execFileSync('ssh-keygen', ['-q', '-Y', 'sign', '-n', namespace, '-f', file, ...flags], {
    input: message,
    stdio: 'pipe',
  }).toString();
