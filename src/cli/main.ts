import { Command, CommanderError } from 'commander';
import { EXIT } from '../core/codes.js';
import { refusal, reportOfError } from '../core/findings.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { singleLine } from '../core/text.js';
import { changeCommands } from './commands/change.js';
import { judgeCommands } from './commands/judge.js';
import { manageCommands } from './commands/manage.js';
import { planCommands } from './commands/plan.js';
import { setupCommands } from './commands/setup.js';
import { toolCommands } from './commands/tool.js';
import { handleSignals } from './perform.js';
import { failClosed, respond } from './respond.js';

const EXITS = `
Exit codes: 0 accepted, 1 refused, 2 could not decide, 3 refused as hostile.

Example:
  gate init
  gate run "Implement slugify" --only src/slug.py`;

export async function main(args: string[]): Promise<void> {
  const json = args.includes('--json');
  failClosed(json);
  handleSignals();
  const program = new Command('gate')
    .description('Accepts only planned, tested and signed changes from models.')
    .version(GATE_VERSION)
    .addHelpText('after', EXITS)
    .configureOutput({ outputError() {} })
    .exitOverride();
  for (const addCommands of [setupCommands, planCommands, changeCommands, judgeCommands, manageCommands, toolCommands])
    addCommands(program);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) return respond(reportOfError(error), json);
    if (error.exitCode === 0) process.exitCode = EXIT.accepted;
    else
      respond(
        reportOfError(
          refusal(
            'usage',
            error.code === 'commander.help' ? 'a command is needed' : singleLine(error.message).replace('error: ', ''),
          ),
        ),
        json,
      );
  }
}
