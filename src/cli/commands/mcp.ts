import type { Command } from 'commander';
import { EXIT } from '../../core/codes.js';
import { defineCommand } from '../define.js';

export function mcpCommand(program: Command): void {
  defineCommand(program, {
    usage: 'mcp',
    summary: 'serve the Model Context Protocol on standard input and output',
    example: 'claude mcp add gate -- gate mcp',
  }).action(async () => {
    await (await import('../../mcp/server.js')).serveMcp();
    process.exitCode = EXIT.accepted;
  });
}
