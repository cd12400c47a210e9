import type { Command } from 'commander';
import { defineCommand } from '../define.js';

export function hookCommand(program: Command): void {
  defineCommand(program, {
    usage: 'hook <name> [args...]',
    summary: 'what the hooks call: pre-commit, pre-push, pre-receive, session-start, before-write, stop',
    example: 'gate hook pre-receive',
  }).action(async (name, _args, options) => (await import('../hook.js')).runHook(name, Boolean(options.json)));
}
