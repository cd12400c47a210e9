import type { Command } from 'commander';
import { report } from '../../core/findings.js';
import { defineCommand, resultOf } from '../perform.js';
import { respond } from '../respond.js';
import { printJson } from '../terminal.js';

export function schemaCommand(program: Command): void {
  defineCommand(program, {
    usage: 'schema',
    summary: 'print the contract as JSON Schema',
    example: 'gate schema --contract refactor',
    flags: ['base', 'contract'],
  }).action(async (options) => {
    let schema: unknown;
    const result = await resultOf(async (context) => {
      schema = await (await import('../../flows/author/check.js')).schemaOf(context, options);
      return report();
    });
    respond(result, options.json && !result.ok, { body: ({ ok }) => ok && printJson(schema) });
  });
}
