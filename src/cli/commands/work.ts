import { type Command, Option } from 'commander';
import { refusal } from '../../core/findings.js';
import type { WorkResult } from '../../flows/author/work.js';
import { collect, defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { SIGNED } from '../render/change.js';
import type { Wording } from '../respond.js';

const NEW_ONLY = ['file', 'name', 'base', 'contract', 'test', 'message'];

/** `command` is what follows `--`, which is the agent's to read. */
export function workCommand(program: Command, command: string[]): void {
  defineCommand(program, {
    usage: 'work [goal] [command...]',
    summary: 'run a coding agent in a sandbox, then test and sign its work',
    example: 'gate work "Fix the date parser" -- claude',
    flags: ['base', 'contract', 'name', 'message'],
  })
    .usage('[options] <goal> -- <command...>')
    .option('--file <path>', 'a file that the agent may write (default: it plans for itself); repeatable', collect)
    .option('--test <command>', 'with --file: the test, if the contract allows several')
    .option('--writable <path>', 'let the agent write here too; repeatable', collect)
    .option('--feedback <text>', "with --continue: tell the agent this, such as a reviewer's comment")
    .addOption(
      new Option('--continue <id>', 'take a change up again; with no command, only finish it').conflicts(NEW_ONLY),
    )
    .action((_goal, _command, options, { args }: Command) => {
      const [goal, ...extra] = args.slice(0, args.length - command.length);
      const isNew = goal !== undefined && command.length > 0 && options.continue === undefined;
      if (extra.length > 0 || !(isNew || (options.continue !== undefined && goal === undefined))) {
        throw refusal('usage', '`gate work` takes one goal or --continue ID, then -- and the command of an agent', {
          hint: 'for example: gate work "Fix the date parser" -- claude',
        });
      }
      const change = isNew ? { goal } : { continue: options.continue };
      return perform(
        options,
        async (context) => (await import('../../flows/author/work.js')).work(context, change, command, options),
        SIGNED as Wording<WorkResult>,
      );
    });
}
