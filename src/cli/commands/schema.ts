import type { Command } from 'commander';
import { defineCommand } from '../define.js';
import { printDocument } from '../perform.js';

export function schemaCommand(program: Command): void {
  defineCommand(program, {
    usage: 'schema',
    summary: 'print the contract as JSON Schema',
    example: 'gate schema --contract refactor',
    flags: ['base', 'contract'],
  }).action((options) =>
    printDocument(options, async (context) => {
      const { schemaOf } = await import('../../flows/author/schema.js');
      return { findings: [], notes: [], document: await schemaOf(context, options) };
    }),
  );
}
