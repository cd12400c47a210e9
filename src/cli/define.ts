import { type Command, InvalidArgumentError, Option } from 'commander';
import { AGENTS, agentNamed } from '../agents/known.js';

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function notBlank(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

const FLAGS = {
  base: () => new Option('--base <rev>', 'the target (default: gate.base, origin/HEAD, main or master)'),
  contract: () =>
    new Option(
      '--contract <name>',
      'the contract (default: "default"; for start and work, the policy\'s startContract)',
    ),
  only: () => new Option('--only <path>', 'the plan may name no other path; repeatable').argParser(collect),
  context: () =>
    new Option('--context <path>', 'show the model this file or folder too; repeatable').argParser(collect),
  name: () => new Option('--name <id>', "the change's id (default: from the goal)"),
  message: () =>
    new Option('--message <text>', "the commit's whole message (default: from the goal)").argParser(notBlank),
  hooks: () => new Option('--hooks <manager>', 'how to install the hooks').choices(['husky', 'git']),
  agent: () =>
    new Option('--agent <name>', "a coding agent's hooks; repeatable")
      .choices(AGENTS.map(({ name }) => name))
      .argParser((name: string, earlier?: string[]) => collect(agentNamed(name).name, earlier)),
  user: () => new Option('--user', "with --agent: in the agent's own settings, for all your projects"),
  shard: () => new Option('--shard <i/n>', 'run only this part of the tests, such as 3/8'),
  out: () => new Option('--out <file>', 'with --shard: where to write what it saw'),
  combine: () => new Option('--combine <file...>', "run no test, and judge from every shard's file"),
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
