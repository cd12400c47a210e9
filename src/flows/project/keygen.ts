import { type Report, report } from '../../core/findings.js';
import type { SignerEntry } from '../../core/generated/types.js';
import { keyFile, loadSigner, makeKeyIfMissing } from '../../signing/keys.js';

export type KeygenResult = Report<{ signer: SignerEntry; file?: string }>;

/** Never overwrites a key. */
export function keygen(): { result: KeygenResult; isNew: boolean } {
  const isNew = makeKeyIfMissing() !== undefined;
  return {
    isNew,
    result: report({}, { signer: loadSigner().entry, file: process.env.GATE_KEY ? undefined : keyFile() }),
  };
}
