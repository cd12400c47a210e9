import { type Command, Option } from 'commander';
import { refusal } from '../../core/findings.js';
import { shellWord } from '../../core/text.js';
import type { InitResult } from '../../flows/project/init.js';
import { collect, defineCommand } from '../define.js';
import { perform } from '../perform.js';
import { changedLines, toCommit } from '../render/written.js';
import { printText } from '../terminal.js';

function initLines(result: InitResult): string[] {
  const { target, file } = result;
  const files = [...new Set([...(target ? [] : [file]), ...toCommit(result)])].map(shellWord).join(' ');
  return [
    result.written.length ? 'Wrote:' : 'Everything was in place already.',
    ...changedLines(result),
    target ? 'Next:' : `The policy is not yet on the target. Read ${file}, then, on the target branch:`,
    ...(files ? [`  git add ${files} && git commit -m "Add plangate"`] : []),
    '  gate work "GOAL" -- claude    # or codex, gemini, opencode, or any other agent',
  ];
}

export function initCommand(program: Command): void {
  defineCommand(program, {
    usage: 'init',
    summary: 'write a starting policy, make a key if there is none, and install the hooks',
    example: 'gate init --test "make test" --paths "src/**"',
    flags: ['hooks'],
  })
    .option('--paths <glob>', 'what agents may change; repeatable', collect)
    .option('--test <command>', 'a test command to allow; repeatable', collect)
    .option('--no-trial', 'do not try the test')
    .addOption(
      new Option('--upgrade', 'print what a newer init would add to the policy').conflicts(['paths', 'test', 'hooks']),
    )
    .option('--write', 'with --upgrade: add it')
    .action((options) => {
      if (options.write && !options.upgrade) throw refusal('usage', '--write goes with --upgrade');
      if (!options.upgrade) {
        return perform(
          options,
          async (context) => (await import('../../flows/project/init.js')).init(context, options),
          {
            accepted: initLines,
          },
        );
      }
      return perform(
        options,
        async (context) => (await import('../../flows/project/upgrade.js')).upgrade(context, options),
        {
          body: ({ diff }) => printText('stdout', diff),
          accepted: ({ file, diff, written }) => [
            !diff
              ? `There is nothing to add to ${file}.`
              : written.length > 0
                ? `Wrote ${file}. Try it with \`gate doctor --test --draft\`, then commit it to the target.`
                : 'To add this, run `gate init --upgrade --write`.',
          ],
        },
      );
    });
}
