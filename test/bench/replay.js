// Puts the commits that coding agents made in a project through the gate: through `gate inspect` with no policy, and
// as planned changes under the policy that `gate init` writes. That is written again when the project has changed shape.
//   node test/bench/replay.js CLONE REV [--count 60] [--only inspect|planned] [--commit ID]... [--results FILE]
// CLONE is a throwaway clone: its branches and its checkout are written over.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';

const text = { type: 'string' };
const options = { count: { ...text, default: '60' }, only: text, commit: { ...text, multiple: true }, results: text };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [clone, rev] = positionals;
if (!rev)
  throw new Error('usage: replay.js CLONE REV [--count N] [--only inspect|planned] [--commit ID] [--results FILE]');

const GATE = resolve(import.meta.dirname, '../../dist/gate.cjs');
const BY_AGENT = /^(author |co-authored-by:).*(claude|anthropic|copilot|cursor|codex)/im;
const state = mkdtempSync(join(tmpdir(), 'gate-replay-'));
const env = { ...process.env, GATE_KEY_FILE: join(state, 'key.pem') };
const run = (program, args) => spawnSync(program, args, { cwd: clone, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
const gate = (...args) => JSON.parse(run(process.execPath, [GATE, ...args, '--json']).stdout);

function git(...args) {
  const { status, stdout, stderr } = run('git', ['-c', 'core.hooksPath=/dev/null', ...args]);
  if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
  return stdout.trimEnd();
}

const pathsOf = (commit) =>
  git('diff', '--name-only', '--no-renames', '-z', `${commit}^`, commit).split('\0').filter(Boolean);

/** The newest, oldest first. */
function agentsCommits() {
  return git('log', '--min-parents=1', '--no-merges', '-z', '--format=%H%nauthor %an %ae%n%B', rev)
    .split('\0')
    .filter((entry) => BY_AGENT.test(entry))
    .map((entry) => entry.split('\n')[0])
    .filter((commit) => pathsOf(commit).length > 0)
    .slice(0, Number(values.count))
    .reverse();
}

function init(commit, ...flags) {
  git('checkout', '-qf', '-B', 'replay', commit);
  git('config', 'gate.base', 'replay');
  const result = gate('init', '--hooks', 'git', ...flags);
  const policy = result.ok ? readFileSync(join(clone, '.gaterc.json'), 'utf8') : undefined;
  gate('uninstall');
  git('reset', '-q', '--hard');
  git('clean', '-qfd');
  return { result, policy };
}

const policies = new Map();

/** Only the trial finds the checks, and it takes as long as the tests. */
function policyAt(commit) {
  const untried = init(commit, '--no-trial');
  if (untried.policy && !policies.has(untried.policy)) policies.set(untried.policy, init(commit));
  return policies.get(untried.policy) ?? untried;
}

/** Gives the result of the step that ended it. */
function planned(commit) {
  const { result, policy } = policyAt(`${commit}^`);
  if (!policy) return result;
  const paths = pathsOf(commit);
  git('checkout', '-qf', '-B', 'replay', `${commit}^`);
  writeFileSync(join(clone, '.gaterc.json'), policy);
  git('add', '-f', '.gaterc.json');
  git('commit', '-qm', 'Add plangate');
  git('checkout', '-q', '-B', 'agent/replay');
  const goal = `Replay ${commit.slice(0, 8)}`;
  const started = gate('start', goal, '--here', ...paths.map((path) => `--file=${path}`));
  if (!started.ok) return started;
  git('--literal-pathspecs', 'restore', `--source=${commit}`, '--staged', '--worktree', '--', ...paths);
  git('commit', '-qm', goal);
  const attested = gate('attest');
  return attested.ok ? gate('verify') : attested;
}

/** The planned path tries the same mutants, and they decide nothing. */
const inspected = (commit) => gate('inspect', commit, '--base', `${commit}^`, '--probe', '0');

function outcomeOf({ ok, findings }) {
  const codes = [...new Set(findings.map(({ code }) => code))];
  return ok ? 'lands' : `${codes}` === 'approval-needed' ? 'waits' : `stops (${codes.join(', ')})`;
}

const commits = agentsCommits();
const ways = Object.entries({ inspect: inspected, planned }).filter(([name]) => name === (values.only ?? name));
const totals = new Map();
for (const commit of commits.filter((id) => values.commit?.some((start) => id.startsWith(start)) ?? true)) {
  console.log(git('log', '-1', '--format=%h %s', commit));
  for (const [way, replay] of ways) {
    const began = Date.now();
    const result = replay(commit);
    const outcome = `${way} ${outcomeOf(result)}`;
    totals.set(outcome, (totals.get(outcome) ?? 0) + 1);
    console.log(`  ${outcome}, ${Math.round((Date.now() - began) / 1000)} s`);
    for (const { code, test, path, message, state: how = '' } of result.findings.slice(0, 4))
      console.log(`    ${code} ${test ?? path ?? message} ${how}`.trimEnd());
    if (values.results) appendFileSync(values.results, `${JSON.stringify({ commit, way, result })}\n`);
  }
}
for (const [outcome, count] of [...totals].sort()) console.log(`${count} ${outcome}`);
rmSync(state, { recursive: true });
