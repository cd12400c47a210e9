import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { respond } from '../respond.js';

export function keygenCommand(program: Command): void {
  defineCommand(program, {
    usage: 'keygen',
    summary: 'make a key if there is none, and print its "signers" entry',
    example: 'gate keygen',
  }).action(async (options) => {
    const { result, isNew } = (await import('../../flows/project/keygen.js')).keygen();
    respond(result, options.json, {
      accepted: ({ signer, file }) => [
        `${isNew ? 'Made a key in' : 'Kept the key in'} ${file ?? 'GATE_KEY'}. Add this to "signers" in the policy on the target branch:`,
        `  ${JSON.stringify(signer)}`,
      ],
    });
  });
}
