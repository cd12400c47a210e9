import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { SIGNED } from '../render/change.js';

export function attestCommand(program: Command): void {
  defineCommand(program, {
    usage: 'attest',
    summary: 'test HEAD in a clean checkout, sign, and commit the receipt',
    example: 'git commit -am "Implement slugify" && gate attest',
    flags: ['base'],
  }).action((options) =>
    perform(
      options,
      async (context) => (await import('../../flows/author/attest.js')).attest(context, options),
      SIGNED,
    ),
  );
}
