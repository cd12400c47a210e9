import type { Approver, SignerEntry } from '../core/generated/types.js';
import type { Context } from '../git/context.js';
import type { RequestScope } from '../system/request.js';
import { loadSigner, makeKeyIfMissing } from './keys.js';
import { sshKeysOnDisk } from './ssh.js';

/** The user's signing key. It is made if there is none. */
export function ownSigner(request: RequestScope): SignerEntry {
  const made = makeKeyIfMissing();
  if (made) request.listener.progress(`Made a signing key: ${made}`);
  return loadSigner().entry;
}

/** The user, as a new policy lists them. */
export async function ownIdentity({
  request,
  repository,
}: Context): Promise<{ signer: SignerEntry; approvers: Approver[] }> {
  const signer = ownSigner(request);
  const [key] = sshKeysOnDisk(await repository.setting('user.signingkey'));
  const name = (await repository.setting('user.name')) || signer.name;
  return { signer, approvers: key ? [{ name, key: key.publicKey }] : [] };
}
