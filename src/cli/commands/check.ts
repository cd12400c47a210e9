import type { Command } from 'commander';
import type { CheckResult } from '../../flows/author/check.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { showDiff, validLine } from '../render/plan.js';

export function checkCommand(program: Command): void {
  defineCommand(program, {
    usage: 'check <file>',
    summary: 'validate a plan and show its diff; writes nothing',
    example: 'gate check plan.json',
    flags: ['base', 'contract', 'only'],
  }).action(async (file, options) => {
    const { check } = await import('../../flows/author/check.js');
    await perform<CheckResult>(options, (context) => check(context, file, options), {
      body: showDiff,
      accepted: (result) => [validLine(result)],
    });
  });
}
