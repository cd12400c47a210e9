import type { Command } from 'commander';
import { MIB } from '../../core/limits.js';
import { defineCommand } from '../define.js';
import { respond } from '../respond.js';

export function cleanCommand(program: Command): void {
  defineCommand(program, {
    usage: 'clean',
    summary: "empty gate's cache, which only saves time",
    example: 'gate clean',
  }).action(async (options) => {
    const { clean } = await import('../../flows/project/clean.js');
    respond(await clean(), options.json, {
      accepted: ({ file, bytes }) => [`Freed ${Math.ceil(bytes / MIB)} MB in ${file}`],
    });
  });
}
