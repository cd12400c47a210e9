import type { Command } from 'commander';
import { report } from '../../core/findings.js';
import { defineCommand } from '../perform.js';
import { respond } from '../respond.js';

export function keygenCommand(program: Command): void {
  defineCommand(program, {
    usage: 'keygen',
    summary: 'make a key if there is none, and print its "signers" entry',
    example: 'gate keygen',
  }).action(async (options) => {
    const { keyFile, loadKey, makeKeyIfMissing, signerEntry } = await import('../../signing/keys.js');
    const made = makeKeyIfMissing();
    const file = process.env.GATE_KEY ? undefined : keyFile();
    respond(report({ signer: signerEntry(loadKey()), file }), options.json, {
      accepted: ({ signer }) => [
        `${made ? 'Made a key in' : 'Kept the key in'} ${file ?? 'GATE_KEY'}. Add this to "signers" in the policy on the target branch:`,
        `  ${JSON.stringify(signer)}`,
      ],
    });
  });
}
