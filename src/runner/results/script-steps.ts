// Where a runner's exit code can't be held back, the script's counts as the runner's only if nothing comes after it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { dig, parseJsonText } from '../../core/input/document.js';
import type { Argv } from '../../core/policy/command.js';
import type { ReportingRun } from './runner.js';

const MAX_DEPTH = 5;
/** Lines of a script that run no program of their own. */
const INERT = /^(#|(cd|set|export|mkdir|echo)\b|\w+=\S*$|$)/;
/** Programs that run steps which gate does not read. */
const OPAQUE = /^(npm|pnpm|yarn|make|just|task|tox|nox|run-[sp]|npm-run-all|turbo|lerna|nx)\b/;

/** `step` is what the step that starts the runner looks like. */
export function endsWithRunner(run: ReportingRun, argv: Argv, step: RegExp | 'any'): boolean {
  const isRunner = (text: string) => step !== 'any' && step.test(text);
  const stepsOf = (text: string, depth: number): string[] => {
    const script = depth < MAX_DEPTH && !isRunner(text) ? scriptBehind(run, text.split(/\s+/)) : undefined;
    return script === undefined ? [text] : partsOf(script).flatMap((part) => stepsOf(part, depth + 1));
  };
  const isInline = /^(ba|da|z)?sh$/.test(argv[0]) && /^-\w*c$/.test(argv[1] ?? '');
  const steps = (isInline ? partsOf(argv[2] ?? '') : [argv.join(' ')]).flatMap((part) => stepsOf(part, 0));
  const [first = ''] = steps;
  return steps.findIndex(isRunner) === steps.length - 1 || (steps.length === 1 && !OPAQUE.test(first));
}

const partsOf = (script: string) =>
  script
    .replace(/\\\r?\n/g, ' ')
    .split(/&&|\|\||[;\n]/)
    .map((part) => part.trim().replace(/^(@|exec |(\w+=\S* +)+)/, ''))
    .filter((part) => !INERT.test(part));

/** The text of the package script, the recipe or the shell script that these words start. */
function scriptBehind({ checkout, cwd }: ReportingRun, [program = '', ...words]: string[]): string | undefined {
  const read = (file: string) => {
    const found = checkout.locate(join(cwd, file));
    return found && readFileSync(found, 'utf8');
  };
  const [name = '', ...more] = words.filter((word) => !/^(run|run-script|-s|--silent|-[eux]+)$/.test(word));
  if (/^(ba|da|z)?sh$/.test(program)) return read(name);
  if (/^(npm|pnpm|yarn)$/.test(program) && more.length === 0) {
    const scripts = dig(parseJsonText(read('package.json') ?? '').value, 'scripts');
    const [own, after] = [dig(scripts, name), dig(scripts, `post${name}`)];
    return typeof own === 'string' ? [own, after ?? ''].join('\n') : undefined;
  }
  if (program === 'make' && more.length === 0) {
    const rules = (read('Makefile') ?? '').matchAll(/^([\w-]+):.*\n((?:\t.*\n?)+)/gm);
    return [...rules].find(([, target]) => target === name)?.[2];
  }
  const text = program.includes('/') ? read(program) : undefined;
  return text && /^#!.*\b(ba|da|z)?sh\b/.test(text) ? text : undefined;
}
