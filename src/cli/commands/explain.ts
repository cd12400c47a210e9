import type { Command } from 'commander';
import { EXIT_NAMES, explain } from '../../core/explanation.js';
import { defineCommand } from '../define.js';
import { respond } from '../respond.js';

export function explainCommand(program: Command): void {
  defineCommand(program, {
    usage: 'explain <code>',
    summary: 'say what the code in a message means, and what to do',
    example: 'gate explain test-retired',
  }).action((given, options) =>
    respond(explain(given), options.json, {
      accepted: ({ explanation: { code, exit, meaning, hint } }) => [
        `${code}: ${EXIT_NAMES[exit]}${exit > 0 ? ` (exit ${exit})` : ''}`,
        meaning,
        `Hint: ${hint}`,
      ],
    }),
  );
}
