import { type Command, Option } from 'commander';
import { type Report, reportOfError } from '../core/findings.js';
import { endRunningGits, GitKilled } from '../git/process.js';
import { withRepository } from '../git/repository.js';
import type { Context } from '../steps/context.js';
import { deliverSignals, interrupt, interruption, waitForLateInterrupt } from '../system/request.js';
import { respond, type Wording } from './respond.js';
import { ON_TERMINAL } from './terminal.js';

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

const FLAGS = {
  base: () => new Option('--base <rev>', 'the target (default: gate.base, origin/HEAD, main or master)'),
  contract: () => new Option('--contract <name>', 'the contract (default: "default")'),
  only: () => new Option('--only <path>', 'the plan may name no other path; repeatable').argParser(collect),
  context: () =>
    new Option('--context <path>', 'show the model this file or folder too; repeatable').argParser(collect),
  name: () => new Option('--name <id>', "the change's id (default: from the goal)"),
  hooks: () => new Option('--hooks <manager>', 'how to install the hooks').choices(['husky', 'git']),
  agent: () =>
    new Option('--agent <name>', "a coding agent's before-write hook").choices(['claude', 'codex', 'gemini']),
  format: () =>
    new Option('--format <format>', 'for a forge or a comment')
      .choices(['text', 'github', 'markdown'])
      .conflicts('json'),
};

interface Description {
  usage: string;
  summary: string;
  example: string;
  flags?: (keyof typeof FLAGS)[];
}

export function defineCommand(parent: Command, { usage, summary, example, flags = [] }: Description): Command {
  const command = parent.command(usage).description(summary).addHelpText('after', `\nExample:\n  ${example}`);
  for (const flag of flags) command.addOption(FLAGS[flag]());
  return command.option('--json', 'print one JSON object');
}

export function handleSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      if (interruption.aborted) return;
      interrupt(signal);
      endRunningGits();
    });
  }
}

/** A flow's result. Any error becomes one, and a step that fails because it was interrupted says so. */
export async function resultOf(flow: (context: Context) => Promise<Report>): Promise<Report> {
  const cwd = process.cwd();
  try {
    return await withRepository(cwd, (repository) => flow({ ...ON_TERMINAL, repository, cwd }));
  } catch (error) {
    await (error instanceof GitKilled ? waitForLateInterrupt() : deliverSignals());
    return reportOfError(interruption.aborted ? interruption.reason : error);
  }
}

export async function perform(
  options: { json?: boolean },
  flow: (context: Context) => Promise<Report>,
  wording: Wording,
): Promise<void> {
  respond(await resultOf(flow), options.json, wording);
}
