// Runs gate and Stryker on the same changed lines, and says which functions each finds untested, and how fast.
//   node test/bench/stryker.js CLONE [--runner vitest] [--probe 10] [--rounds 3]
// The change is CLONE's last commit. Its dependencies are installed, with Stryker and Stryker's plugin for the runner.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { parsePatch } from 'diff';
import { readingIn } from '../support/reading.js';

const text = (usual) => ({ type: 'string', default: usual });
const options = { runner: text('vitest'), probe: text('10'), rounds: text('3') };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [clone] = positionals;
if (!clone) throw new Error('usage: stryker.js CLONE [--runner NAME] [--probe SECONDS] [--rounds N]');

const GATE = resolve(import.meta.dirname, '../../dist/gate.cjs');
const state = mkdtempSync(join(tmpdir(), 'gate-stryker-'));
// With CI set, gate remembers nothing from one round to the next.
const run = (program, ...args) =>
  spawnSync(program, args, { cwd: clone, env: { ...process.env, CI: '1' }, encoding: 'utf8', maxBuffer: 2 ** 28 });

const changedLines = parsePatch(run('git', 'diff', '-U0', '--no-prefix', 'HEAD^', 'HEAD').stdout)
  .filter(({ newFileName: path }) => /\.[cm]?[jt]sx?$/.test(path) && !/test|spec|bench|\.(config|d)\./.test(path))
  .flatMap(({ newFileName: path, hunks }) =>
    hunks
      .filter(({ newLines }) => newLines > 0)
      .map((hunk) => [path, hunk.newStart, hunk.newStart + hunk.newLines - 1]),
  );

const { files } = await readingIn(resolve(clone), (read) => read(run('git', 'rev-parse', 'HEAD').stdout.trim()));
const functions = files.flatMap(({ path, after }) => after?.functions.map((found) => ({ ...found, path })) ?? []);

/** A function is untested if the tests pass with its body emptied. */
const untested = (mutants) =>
  functions
    .filter((found) =>
      mutants.some(({ path, empties, isCaught }) => path === found.path && empties(found) && !isCaught),
    )
    .map(({ path, line, name }) => `${path}:${line} ${name}`);

const tools = {
  gate() {
    const result = JSON.parse(
      run('node', GATE, 'inspect', 'HEAD', '--base', 'HEAD^', '--probe', values.probe, '--json').stdout,
    );
    if (!result.inspected?.probe) throw new Error(`gate tried no mutant: ${JSON.stringify(result.findings)}`);
    return result.inspected.probe.map(({ path, line, needed, mutant }) => ({
      path,
      empties: (found) => found.line === line && mutant.after?.startsWith(`${found.name} does nothing`),
      isCaught: needed,
    }));
  },
  Stryker() {
    const [config, report] = [join(state, 'stryker.json'), join(state, 'report.json')];
    const mutate = changedLines.map(([path, from, to]) => `${path}:${from}-${to}`);
    const settings = { testRunner: values.runner, mutate, reporters: ['json'], jsonReporter: { fileName: report } };
    writeFileSync(config, JSON.stringify(settings));
    const { status, stdout } = run('node_modules/.bin/stryker', 'run', config);
    if (status !== 0) throw new Error(`Stryker failed:\n${stdout}`);
    return Object.entries(JSON.parse(readFileSync(report, 'utf8')).files).flatMap(([path, { mutants }]) =>
      mutants
        .filter(({ status }) => !/Error|Ignored/.test(status))
        .map(({ location, status, mutatorName }) => ({
          path,
          empties: ({ endLine }) =>
            /^(BlockStatement|ArrowFunction)$/.test(mutatorName) && location.end.line === endLine,
          isCaught: /Killed|Timeout/.test(status),
        })),
    );
  },
};

for (let round = 0; round < Number(values.rounds); round++) {
  for (const [name, tool] of Object.entries(tools)) {
    const began = Date.now();
    const mutants = tool();
    const missed = mutants.filter(({ isCaught }) => !isCaught).length;
    console.log(
      `${name}: ${((Date.now() - began) / 1000).toFixed(1)} s, ${missed} of ${mutants.length} mutants missed`,
    );
    for (const found of untested(mutants)) console.log(`  untested: ${found}`);
  }
}
rmSync(state, { recursive: true });
