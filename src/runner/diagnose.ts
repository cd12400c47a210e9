// What a command's output says of why its tests never ran.
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Outcome } from '../system/process.js';

/** How launchers say that the runner itself is missing, with an exit that a failing test could have too. */
const MISSING_RUNNER = [
  /^Error: Cannot find module .*(?=[\s\S]*requireStack: \[\])/m,
  /^\S*python[\w.]*: No module named .*/m,
  /^npm (error|ERR!) (Missing script|could not determine executable|npx canceled|code (ENOTCACHED|EAI_AGAIN|ENOENT)).*/m,
  /ERR_PNPM_NO_SCRIPT.*|^error Command ".*" not found.*|^error: no such command.*/m,
  /^error: rustup could not choose.*|^pyenv: version .* is not installed.*/m,
];

/** Undefined unless the program that a test or a check needs is missing. */
export function whyNotStarted({ exitCode, tail }: Outcome): string | undefined {
  if (exitCode === 126 || exitCode === 127) return `exit ${exitCode} means that a program is missing or can't be run`;
  // A launcher that gives up prints little. A long output comes from a runner that ran.
  if (exitCode === 0 || tail.split('\n').length > 25) return undefined;
  return MISSING_RUNNER.map((pattern) => pattern.exec(tail)?.[0]).find(Boolean);
}

/** An error of a compiler or a linker, a frame of a stack, or pytest's word on a conftest.py. A warning is none. */
const ERROR_LINE = /\berror\b|undefined reference|^e: |^\s+at |^\s*File "|while loading conftest/i;
/** A file with its line, or with what follows a name in those messages. */
const LOCATION = /(?<![\w.@+/-])([\w.@+/-]{1,400})(?:[:(][[(\d]|", line |'\.$)/g;

/** Those of the paths at which the output reports an error. */
export function filesWithErrors(output: string, paths: string[]): string[] {
  const lines = stripVTControlCharacters(output).split(/\r?\n/);
  // rustc gives the place on the line after the error.
  const errors = lines.filter((line, index) =>
    ERROR_LINE.test(/^\s*--> /.test(line) ? (lines[index - 1] ?? '') : line),
  );
  const named = [
    ...new Set(
      errors.flatMap((line) => [...line.matchAll(LOCATION)].map(([, file = '']) => file.replace(/^(\.\.?\/)+/, ''))),
    ),
  ];
  const names = new Set(named.map((file) => basename(file)));
  const isSame = (path: string, file: string) => `/${path}`.endsWith(`/${file}`) || file.endsWith(`/${path}`);
  return paths.filter((path) => names.has(basename(path)) && named.some((file) => isSame(path, file)));
}
