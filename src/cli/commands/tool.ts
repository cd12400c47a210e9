import type { Command } from 'commander';
import { refusal } from '../../core/findings.js';
import type { Decision } from '../../core/generated/types.js';
import { shellWord, shorten } from '../../core/text.js';
import type { ToolLogResult } from '../../maintenance/log.js';
import type { ToolRunResult } from '../../maintenance/run.js';
import { defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { printLines, printText } from '../terminal.js';

const STEPS = [
  'the proposal',
  'the arguments',
  'the lock and the dry run',
  'the state before',
  'the call',
  'the state after',
];

function decisionLine({ outcome, step = 1, tool = 'a proposal', arguments: values = [] }: Decision): string {
  const call = shorten([tool, ...values.map(shellWord)].join(' '), 200);
  if (outcome === 'rejected') return `Rejected at step ${step} (${STEPS[step - 1]}): ${call}`;
  return `${outcome === 'accepted' ? 'Done' : 'Would run'}: ${call}`;
}

function showRun({ output, decision }: ToolRunResult): void {
  if (output) printText('stdout', output.endsWith('\n') ? output : `${output}\n`);
  printLines('stdout', [decisionLine(decision)]);
}

function logLines({ entries, ok }: ToolLogResult): string[] {
  if (ok && entries.length === 0) return ['No tool has been proposed here yet.'];
  return entries.flatMap(({ line, signer, decision }) => [
    `${line}  ${decision.signedAt.replace(/\.\d+Z$/, 'Z')}  ${signer}  ${decisionLine(decision)}`,
    ...(decision.request === undefined ? [] : [`    asked: ${decision.request}`]),
    ...decision.reasons.map(({ code, message, path }) => `    ${message}${path ? `: ${path}` : ''} [${code}]`),
  ]);
}

export function toolCommand(program: Command): void {
  const tool = program
    .command('tool')
    .description('run a maintenance tool that the policy lists, or print the log of those runs')
    .addHelpText('after', '\nExample:\n  gate tool run "clean the build folder"');

  defineCommand(tool, {
    usage: 'run [request]',
    summary: 'run a listed tool, if its dry run and state checks pass',
    example: 'gate tool run "clean the build folder" --dry-run',
    flags: ['base'],
  })
    .option('--proposal <file>', 'use this proposal and ask no model; - is standard input')
    .option('--dry-run', 'stop before the real call')
    .action((request, options) => {
      if ((request === undefined) === (options.proposal === undefined))
        throw refusal('usage', '`gate tool run` takes either a request or --proposal FILE');
      const source = request === undefined ? { file: options.proposal } : { request };
      return perform(
        options,
        async (context) => (await import('../../maintenance/run.js')).runTool(context, source, options),
        { body: showRun },
      );
    });

  defineCommand(tool, {
    usage: 'log',
    summary: 'print and verify every decision',
    example: 'gate tool log',
    flags: ['base'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../maintenance/log.js')).toolLog(context, options), {
      body: (result) => printLines('stdout', logLines(result)),
    }),
  );
}
