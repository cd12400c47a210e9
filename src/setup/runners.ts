import type { Note } from '../core/findings.js';
import { note } from '../core/findings.js';
import type { RunnerName } from '../core/generated/types.js';
import { dig, parseJsonText } from '../core/input/document.js';
import { patternFinder } from '../core/runs/results.js';
import { quote } from '../core/text.js';
import type { Project } from './project.js';

export const DJANGO_RUNNER = /\b(execute_from_command_line|get_runner|DiscoverRunner)\b|\bcall_command\(\s*['"]test/;

/** What a command that starts each runner looks like. The first match counts. */
const SIGNS: [RunnerName, RegExp][] = [
  ['vitest', /\bvitest\b/],
  ['jest', /(?<![\w-])jest\b(?!-)|\breact-scripts test\b/],
  ['mocha', /(?<![\w-])_?mocha\b(?!-)/],
  ['ava', /(?<![\w-])ava(?![\w-])/],
  ['node', /\b(node|tsx)\b[^&|;\n]* --test(\s|$)/],
  ['tap', /(^|[\s"'])(tape|tap|bats --tap)(?![\w-])/],
  ['pytest', /\bpy\.?test\b/],
  ['unittest', /-m unittest\b|\b(manage\.py|django(-admin)?) test\b/],
  ['go', /\bgo( -C[ =]\S+)? test\b|\bgotestsum\b|\(GO\w*\) test\b/],
  ['cargo', /\bcargo( \+\S+)? test\b/],
  ['ctest', /\bctest\b/],
  ['maven', /\bmvnw?\b/],
  ['gradle', /\bgradlew?\b/],
];

/** The runner behind a test command. It follows package scripts, a Makefile, shell scripts and a runtests.py. */
export function runnerBehind(project: Project, command: string): RunnerName | undefined {
  const seen = new Set([command]);
  for (const text of seen) {
    const found = SIGNS.find(([, sign]) => sign.test(text))?.[0];
    if (found) return found;
    for (const inner of calledBy(project, text)) seen.add(inner);
  }
  return /(^|")(npm|pnpm|yarn)\b/.test(command) ? runnerImportedByTests(project) : undefined;
}

const IMPORTS: [RunnerName, RegExp][] = [
  ['vitest', /(from |require\()['"]vitest['"]/],
  ['jest', /(from |require\()['"]@jest\/globals['"]/],
  ['ava', /(from |require\()['"]ava['"]/],
  ['node', /(from |require\()['"]node:test['"]/],
];

/** For a script that hands over to a wrapper of the project's choice. */
function runnerImportedByTests({ files, read }: Project): RunnerName | undefined {
  const tests = files.filter((file) => /(\.(test|spec)|(^|\/)tests?(\/[^/]+)?)\.[cm]?[jt]sx?$/.test(file)).slice(0, 20);
  const texts = tests.map(read);
  const [only, ...others] = IMPORTS.filter(([, sign]) => texts.some((text) => sign.test(text)));
  return others.length === 0 ? only?.[0] : undefined;
}

/** Without results the gate's main promise does not hold, so that is never left unsaid. */
export function noteOnUnreadResults(contractName: string, runner: RunnerName | undefined): Note {
  const hint = runner
    ? `add to that contract: "results": "${runner}", "retiring": "review". \`gate init --upgrade --write\` does that.`
    : 'gate does not recognise the test runner. Name it in that contract, such as "results": "vitest", "tap" or { "junit": GLOB }, and add "retiring": "review".';
  const message = `the contract ${quote(contractName)} goes by the exit code alone, so a deleted or weakened test is not caught`;
  return note('results-unread', message, { hint });
}

/** The command that does what a Python script does. Its text may name any program. */
const commandLike = (script: string) =>
  /^\s*import pytest\b/m.test(script) ? 'pytest' : DJANGO_RUNNER.test(script) ? 'django test' : '';

function calledBy({ files, read }: Project, command: string): string[] {
  const words = command.split(/[\s"';&|]+/).map((word) => word.replace(/^\.\/|^npm:/, ''));
  const scripts = words
    .filter((word) => /\.sh$|(^|\/)run_?tests\.py$/.test(word) && files.includes(word))
    .map((file) => (file.endsWith('.sh') ? read(file) : commandLike(read(file))));
  // Of a Makefile, only the recipes of the targets that are named.
  const recipes = words.includes('make')
    ? [...read('Makefile').matchAll(/^([\w-]+):.*\n((?:\t.*\n?)*)/gm)].flatMap(([, target = '', recipe = '']) =>
        words.includes(target) ? recipe : [],
      )
    : [];
  if (!words.some((word) => /^(npm|pnpm|yarn|run-[sp]|npm-run-all2?|concurrently|turbo|lerna|nx)$/.test(word)))
    return [...scripts, ...recipes];

  const inWorkspaces = words.some((word) =>
    /^(--workspaces?(=.*)?|-ws?|-r|--recursive|--filter.*|workspaces|turbo|lerna|nx)$/.test(word),
  );
  const manifests = files.filter(
    (file) =>
      file === 'package.json' ||
      (inWorkspaces && file.endsWith('/package.json') && !/fixtures|node_modules/.test(file)),
  );
  const isCalled = patternFinder(words);
  const ofPackages = manifests.flatMap((file) => Object.entries(dig(parseJsonText(read(file)).value, 'scripts') ?? {}));
  return [...scripts, ...recipes, ...ofPackages.flatMap(([name, script]) => (isCalled(name) ? String(script) : []))];
}

/** Undefined unless gate recognises one runner behind them all. */
export function resultsFor(project: Project, commands: string[]): RunnerName | undefined {
  const [first, ...others] = new Set(commands.map((command) => runnerBehind(project, command)));
  return others.length === 0 ? first : undefined;
}
