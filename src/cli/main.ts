import { Command, CommanderError } from 'commander';
import { EXIT } from '../core/codes.js';
import { refusal, reportOfError } from '../core/findings.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { singleLine } from '../core/text.js';
import { amendCommand } from './commands/amend.js';
import { approveCommand } from './commands/approve.js';
import { attestCommand } from './commands/attest.js';
import { auditCommand } from './commands/audit.js';
import { checkCommand } from './commands/check.js';
import { cleanCommand } from './commands/clean.js';
import { discardCommand } from './commands/discard.js';
import { doctorCommand } from './commands/doctor.js';
import { explainCommand } from './commands/explain.js';
import { hookCommand } from './commands/hook.js';
import { initCommand } from './commands/init.js';
import { inspectCommand } from './commands/inspect.js';
import { installCommand } from './commands/install.js';
import { keygenCommand } from './commands/keygen.js';
import { listCommand } from './commands/list.js';
import { mcpCommand } from './commands/mcp.js';
import { mergeCommand } from './commands/merge.js';
import { planCommand } from './commands/plan.js';
import { reviewsCommand } from './commands/reviews.js';
import { runCommand } from './commands/run.js';
import { schemaCommand } from './commands/schema.js';
import { showCommand } from './commands/show.js';
import { startCommand } from './commands/start.js';
import { toolCommand } from './commands/tool.js';
import { uninstallCommand } from './commands/uninstall.js';
import { updateCommand } from './commands/update.js';
import { verifyCommand } from './commands/verify.js';
import { workCommand } from './commands/work.js';
import { failClosed, respond } from './respond.js';
import { ON_TERMINAL, write } from './terminal.js';

/** In the order of `gate --help`. */
const COMMANDS = {
  'For any branch:': [inspectCommand],
  'For authors:': [
    workCommand,
    startCommand,
    amendCommand,
    attestCommand,
    updateCommand,
    runCommand,
    planCommand,
    checkCommand,
    schemaCommand,
    discardCommand,
    toolCommand,
  ],
  'For reviewers:': [
    listCommand,
    showCommand,
    verifyCommand,
    approveCommand,
    mergeCommand,
    auditCommand,
    reviewsCommand,
  ],
  'For set-up:': [
    initCommand,
    installCommand,
    uninstallCommand,
    doctorCommand,
    explainCommand,
    keygenCommand,
    cleanCommand,
    hookCommand,
    mcpCommand,
  ],
};

const EXITS = `
A plan names the files of one change. A contract, in .gaterc.json, says what a plan may name and which
test must pass. A receipt is the signed record of that test. The target is the branch that changes land on.

Exit codes: 0 accepted, 1 refused, 2 could not decide, 3 refused as hostile.

Example:
  gate inspect origin/copilot/fix
  gate init
  gate work "Fix the date parser" -- claude`;

/** `afterDashes` is what follows `--` on the command line. */
export function gateProgram(afterDashes: string[] = []): Command {
  const program = new Command('gate')
    .description("Checks a coding agent's work before you merge it.")
    .version(GATE_VERSION)
    .addHelpText('after', EXITS)
    .configureOutput({ outputError() {}, writeOut: (text) => write('stdout', text) })
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const addTo of commands) addTo(program, afterDashes);
  }
  return program.helpCommand(true);
}

export async function main(args: string[]): Promise<void> {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const json = args.slice(0, end).includes('--json');
  failClosed(json);
  try {
    await gateProgram(args.slice(end + 1)).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) process.exitCode = EXIT.accepted;
    else respond(reportOfError(asUsage(error)), json);
  }
}

function asUsage(cause: unknown): unknown {
  ON_TERMINAL.failed(cause);
  if (!(cause instanceof CommanderError)) return cause;
  const message =
    cause.code === 'commander.help' ? 'a command is needed' : singleLine(cause.message).replace('error: ', '');
  return refusal('usage', message, { cause });
}
