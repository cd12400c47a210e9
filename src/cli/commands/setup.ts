import type { Command } from 'commander';
import { type Report, report } from '../../core/findings.js';
import { shellWord } from '../../core/text.js';
import { collect, defineCommand, perform } from '../perform.js';
import { respond } from '../respond.js';
import { printLines } from '../terminal.js';

const changedLines = ({ written = [] }: Report) => written.map((file) => `  ${file}`);

/** What git would track: not its own folder, nor husky's generated one. */
const toCommit = ({ written = [] }: Report) => written.filter((file) => !/^\.git\/|^\.\.\/|\/_\//.test(file));

export function setupCommands(program: Command): void {
  defineCommand(program, {
    usage: 'init',
    summary: 'write a starting policy, make a key if there is none, and install the hooks',
    example: 'gate init --test "make test" --paths "src/**"',
    flags: ['hooks'],
  })
    .option('--paths <glob>', 'what agents may change; repeatable', collect)
    .option('--test <command>', 'a test command to allow; repeatable', collect)
    .option('--no-trial', 'do not try the test')
    .action((options) =>
      perform(options, async (context) => (await import('../../flows/init.js')).init(context, options), {
        accepted: initLines,
      }),
    );

  defineCommand(program, {
    usage: 'install',
    summary: 'install the hooks',
    example: 'gate install --agent claude',
    flags: ['hooks', 'agent'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../flows/install.js')).install(context, options), {
      accepted: (result) => [
        `The hooks are installed. ${result.written?.length ? 'Changed:' : 'No file needed a change.'}`,
        ...changedLines(result),
        ...(toCommit(result).length > 0
          ? ['Commit what git shows of these, so that teammates and new worktrees get it.']
          : []),
      ],
    }),
  );

  defineCommand(program, {
    usage: 'uninstall',
    summary: 'take the hooks out, and put earlier ones back',
    example: 'gate uninstall',
    flags: ['agent'],
  }).action((options) =>
    perform(options, async (context) => (await import('../../flows/install.js')).uninstall(context, options), {
      accepted: (result) => [
        result.written?.length ? 'Removed or restored:' : 'There was nothing to remove.',
        ...changedLines(result),
      ],
    }),
  );

  defineCommand(program, {
    usage: 'doctor',
    summary: "say what works and what doesn't",
    example: 'gate doctor --test',
    flags: ['base', 'contract'],
  })
    .option('--test', 'also run the tests once, as the gate will')
    .action((options) =>
      perform(options, async (context) => (await import('../../flows/doctor.js')).doctor(context, options), {
        body: ({ passed = [] }) =>
          printLines(
            'stdout',
            passed.map((line) => `ok  ${line}`),
          ),
      }),
    );

  defineCommand(program, {
    usage: 'keygen',
    summary: 'make a key if there is none, and print its "signers" entry',
    example: 'gate keygen',
  }).action(async (options) => {
    const { keyFile, loadKey, makeKeyIfMissing, signerEntry } = await import('../../setup/keys.js');
    const made = makeKeyIfMissing();
    const file = process.env.GATE_KEY ? undefined : keyFile();
    respond(report({ signer: signerEntry(loadKey()), file }), options.json, {
      accepted: ({ signer }) => [
        `${made ? 'Made a key in' : 'Kept the key in'} ${file ?? 'GATE_KEY'}. Add this to "signers" in the policy on the target branch:`,
        `  ${JSON.stringify(signer)}`,
      ],
    });
  });
}

function initLines(result: Report): string[] {
  const { target, file = '' } = result;
  const files = [...new Set([...(target ? [] : [file]), ...toCommit(result)])].map(shellWord).join(' ');
  return [
    result.written?.length ? 'Wrote:' : 'Everything was in place already.',
    ...changedLines(result),
    target ? 'Next:' : `The policy is not yet on the target. Read ${file}, then, on the target branch:`,
    ...(files ? [`  git add ${files} && git commit -m "Add plangate"`] : []),
    '  gate run "GOAL"    # or, for an agent that edits files: gate start "GOAL" --file PATH',
  ];
}
