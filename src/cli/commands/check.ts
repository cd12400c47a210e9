import type { Command } from 'commander';
import { defineCommand, perform } from '../perform.js';
import { showDiff, validLine } from '../render/plan.js';

export function checkCommand(program: Command): void {
  defineCommand(program, {
    usage: 'check <file>',
    summary: 'validate a plan and show its diff; writes nothing',
    example: 'gate check plan.json',
    flags: ['base', 'contract', 'only'],
  }).action(async (file, options) => {
    const { check } = await import('../../flows/author/check.js');
    const { readPlanFile } = await import('../../steps/plans/validate.js');
    await perform(options, async (context) => check(context, await readPlanFile(file), options), {
      body: showDiff,
      accepted: (result) => [validLine(result)],
    });
  });
}
