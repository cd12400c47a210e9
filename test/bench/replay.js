// Puts a project's real commits through the gate, one by one, under the policy that `gate init` writes.
//   node test/bench/replay.js CLONE RANGE [--contract NAME] [--test COMMAND] [--code-and-tests]
// CLONE is a throwaway clone with its dependencies installed: its branches and its checkout are written over.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import picomatch from 'picomatch';

const options = { contract: { type: 'string' }, test: { type: 'string' }, 'code-and-tests': { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [clone, range] = positionals;
if (!range) throw new Error('usage: replay.js CLONE RANGE [--contract NAME] [--test COMMAND] [--code-and-tests]');

const GATE = resolve(import.meta.dirname, '../../dist/gate.cjs');
const state = mkdtempSync(join(tmpdir(), 'gate-replay-'));
const env = { ...process.env, GATE_KEY_FILE: join(state, 'key.pem'), XDG_CACHE_HOME: join(state, 'cache') };
const run = (program, args) => spawnSync(program, args, { cwd: clone, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
const gate = (...args) => JSON.parse(run(process.execPath, [GATE, ...args, '--json']).stdout);
const flag = (name) => (values[name] ? [`--${name}`, values[name]] : []);

function git(...args) {
  const { status, stdout, stderr } = run('git', ['-c', 'core.hooksPath=/dev/null', ...args]);
  if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
  return stdout.trimEnd();
}

function startingPolicy(commit) {
  git('checkout', '-qf', '-B', 'replay', commit);
  git('config', 'gate.base', 'replay');
  const result = gate('init', '--hooks', 'git', ...flag('test'));
  if (!result.ok) throw new Error(JSON.stringify(result.findings));
  for (const { code, message, test = '' } of result.notes) console.log(`init: ${message} ${test} [${code}]`);
  const policy = readFileSync(join(clone, '.gaterc.json'), 'utf8');
  gate('uninstall');
  for (const file of ['.gaterc.json', '.gate']) rmSync(join(clone, file), { recursive: true, force: true });
  // The probe changes no outcome, and would take most of the time.
  return JSON.stringify(JSON.parse(policy), (key, value) => (key === 'probeSeconds' ? undefined : value));
}

/** Gives the step that ended it, and that step's result. */
function replay(commit, paths, policy) {
  git('checkout', '-qf', '-B', 'replay', `${commit}^`);
  writeFileSync(join(clone, '.gaterc.json'), policy);
  git('add', '-f', '.gaterc.json');
  git('commit', '-qm', 'Add plangate');
  git('checkout', '-q', '-B', 'agent/replay');
  const goal = `Replay ${commit.slice(0, 8)}`;
  const started = gate('start', goal, '--here', ...flag('contract'), ...paths.map((path) => `--file=${path}`));
  if (!started.ok) return started;
  git('--literal-pathspecs', 'restore', `--source=${commit}`, '--staged', '--worktree', '--', ...paths);
  git('commit', '-qm', goal);
  const attested = gate('attest');
  return attested.ok ? gate('verify') : attested;
}

function outcomeOf({ ok, findings }) {
  const codes = [...new Set(findings.map(({ code }) => code))];
  return ok ? 'lands' : `${codes}` === 'approval-needed' ? 'waits' : `refused (${codes.join(', ')})`;
}

const commits = git('rev-list', '--first-parent', '--reverse', range).split('\n');
const policy = startingPolicy(`${commits[0]}^`);
const isTest = picomatch(JSON.parse(policy).contracts.default.testPaths, { dot: true });
const isCode = (path) => /\.(py|[cm]?[jt]sx?|go|rs|java|c|cc|cpp|h)$/.test(path) && !isTest(path);
const totals = new Map();
for (const commit of commits) {
  const paths = git('diff', '--name-only', '--no-renames', '-z', `${commit}^`, commit).split('\0').filter(Boolean);
  if (paths.length === 0 || (values['code-and-tests'] && !(paths.some((path) => isTest(path)) && paths.some(isCode))))
    continue;
  const began = Date.now();
  const result = replay(commit, paths, policy);
  const outcome = outcomeOf(result);
  totals.set(outcome, (totals.get(outcome) ?? 0) + 1);
  const tests = result.changes?.[0]?.tests;
  const proof = tests
    ? `, ${tests.provingCount ?? tests.proving.length} proving, ${tests.retiredCount ?? tests.retired.length} retired`
    : '';
  console.log(
    `${commit.slice(0, 8)} ${outcome}${proof}, ${Math.round((Date.now() - began) / 1000)} s: ${git('log', '-1', '--format=%s', commit).slice(0, 60)}`,
  );
  for (const { test, path, message, state: how = '', excerpt = '' } of result.findings.slice(0, 3))
    console.log(
      `    ${test ?? path ?? message} ${how} ${excerpt.split('\n').slice(0, 2).join(' ').slice(0, 120)}`.trimEnd(),
    );
}
for (const [outcome, count] of totals) console.log(`${count} ${outcome}`);
rmSync(state, { recursive: true });
