// Builds its own repositories, takes turns between the commands, and prints medians and ratios.
// `npm run bench -- hooks large audit run proof memory` picks sections.
import { spawnSync } from 'node:child_process';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { MENDED, plan, planRunning } from '../support/sample.js';
import { GATE } from '../support/scene.js';
import { historyOf, projectOf } from './repositories.js';

const scenes = [];
const kept = (scene) => scenes[scenes.push(scene) - 1];

function execute(scene, [program, ...args], env = scene.env) {
  const result = spawnSync(program, args, { cwd: scene.dir, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (result.status !== 0)
    throw new Error(`${program} ${args.join(' ')} failed:\n${result.error ?? result.stdout + result.stderr}`);
  return result;
}

/** The first round warms the caches and is dropped. */
function medians(rounds, commands) {
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, [scene, ...argv]] of Object.entries(commands)) {
      const started = performance.now();
      execute(scene, argv);
      if (round > 0) times[name].push(performance.now() - started);
    }
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, list]) => [name, list.sort((a, b) => a - b)[list.length >> 1]]),
  );
}

const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const ratio = (work, ms, unit, unitName, target = '') =>
  row(work, `${ms.toFixed(0)} ms`, `${(ms / unit).toFixed(2)} × ${unitName}`, target);

const NODE = ['node', '-e', '0'];
const HOOK = ['git', 'hook', 'run', 'pre-commit'];

/** With the hook installed, and one planned edit staged. */
function gated(files, { onAgentBranch }) {
  const scene = kept(projectOf(files));
  rmSync(`${scene.top}/bin/gate`);
  symlinkSync(GATE, `${scene.top}/bin/gate`);
  execute(scene, ['gate', 'install', '--hooks', 'git']);
  scene.git('switch', '-qc', onAgentBranch ? 'agent/add' : 'feature');
  if (onAgentBranch) execute(scene, ['gate', 'start', 'Make add add', '--here', '--file', 'lib/add.sh']);
  return staged(scene);
}

function staged(scene) {
  scene.write({ 'lib/add.sh': MENDED }).git('add', 'lib/add.sh');
  // Files as new as the index would be read again by every `git status`.
  execute(scene, ['sleep', '1']);
  scene.git('update-index', '-q', '--refresh');
  return scene;
}

/** The real tools, installed on demand, each with one trivial check. */
function rival(files, packages, config, installer) {
  const scene = kept(projectOf(files));
  scene.write({ 'package.json': '{}', '.gitignore': 'node_modules\n', ...config });
  execute(scene, ['npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund', ...packages], process.env);
  scene.commit();
  execute(scene, installer);
  return staged(scene);
}

const lefthook = (files) =>
  rival(files, ['lefthook'], { 'lefthook.yml': 'pre-commit:\n  commands:\n    check:\n      run: "true"\n' }, [
    'node_modules/.bin/lefthook',
    'install',
  ]);

const lintStaged = (files) =>
  rival(
    files,
    ['husky@9', 'lint-staged@16'],
    { '.husky/pre-commit': 'lint-staged\n', '.lintstagedrc.json': '{"*":"true"}' },
    ['node_modules/.bin/husky'],
  );

function peakMegabytes(scene, ...args) {
  const probe = `${scene.top}/peak.cjs`;
  writeFileSync(probe, "process.on('exit', () => process.stderr.write('peak ' + process.resourceUsage().maxRSS));");
  const { stderr } = execute(scene, ['node', '--require', probe, GATE, ...args]);
  return `${(Number(/peak (\d+)$/.exec(stderr)[1]) / 1024).toFixed(0)} MB`;
}

const SECTIONS = {
  hooks() {
    const agent = gated(1000, { onAgentBranch: true });
    const person = gated(1000, { onAgentBranch: false });
    const ms = medians(41, {
      node: [agent, ...NODE],
      agent: [agent, ...HOOK],
      person: [person, ...HOOK],
      lefthook: [lefthook(1000), ...HOOK],
      husky: [lintStaged(1000), ...HOOK],
    });
    row('`node -e 0`', `${ms.node.toFixed(0)} ms`, '', '');
    ratio('pre-commit, agent branch, 1,000 files', ms.agent, ms.node, 'node', '2.5');
    ratio("pre-commit, person's branch", ms.person, ms.node, 'node', '2');
    ratio('lefthook, 1,000 files', ms.lefthook, ms.node, 'node');
    ratio('husky + lint-staged, 1,000 files', ms.husky, ms.agent, 'gate', '3 or more');
    row('peak memory, pre-commit', peakMegabytes(agent, 'hook', 'pre-commit'), '', '80 MB');
  },
  large() {
    const agent = gated(100_000, { onAgentBranch: true });
    const ms = medians(21, {
      status: [agent, 'git', 'status', '--porcelain', '-uall'],
      agent: [agent, ...HOOK],
      lefthook: [lefthook(100_000), ...HOOK],
    });
    row('`git status --porcelain -uall`, 100,000 files', `${ms.status.toFixed(0)} ms`, '', '');
    ratio('pre-commit, agent branch, 100,000 files', ms.agent, ms.status, 'status', '1.3');
    ratio('lefthook, 100,000 files', ms.lefthook, ms.status, 'status');
  },
  audit() {
    const [small, large] = [kept(historyOf(1000)), kept(historyOf(10_000))];
    const audit = ['node', GATE, 'audit', '--strict'];
    if (!execute(large, audit).stdout.includes('10000 verified')) throw new Error('the audit missed changes');
    const ms = medians(5, { node: [small, ...NODE], small: [small, ...audit], large: [large, ...audit] });
    ratio('`gate audit`, 1,000 changes', ms.small, ms.node, 'node', '60');
    ratio('`gate audit`, 10,000 changes', ms.large, ms.small, '1,000 changes', '12');
    row('peak memory, audit of 10,000 changes', peakMegabytes(large, 'audit'), '', '200 MB');
  },
  run() {
    const scene = kept(projectOf(1000, { sandbox: 'auto' }));
    const ms = medians(15, {
      node: [scene, ...NODE],
      run: [scene, 'node', GATE, 'run', '--plan', scene.input(plan())],
    });
    ratio('`gate run --plan`, 1,000 files', ms.run, ms.node, 'node', '25');
  },
  /** A suite that takes one second and counts its own runs. */
  proof() {
    const suite = (...cases) => `const { test } = require('node:test');
const { equal } = require('node:assert');
const it = require('../lib/sum.js');
${cases.map((name) => `test('${name}', () => equal(it.${name}, 1));`).join('\n')}\n`;
    const contract = {
      tests: ['node --test spec/'],
      results: 'node',
      testPaths: ['spec'],
      failFirst: false,
      env: ['RUNS'],
    };
    const scene = kept(projectOf(1000, contract));
    scene.commit({ 'lib/sum.js': 'exports.one = 1;\n', 'spec/sum.test.js': suite('one') });
    scene.commit({
      'spec/slow.test.js':
        "require('node:test')('slow', (_, done) => setTimeout(() => done(require('node:fs').appendFileSync(process.env.RUNS, '.')), 1000));\n",
    });
    scene.env.RUNS = `${scene.top}/runs`;
    const code = { path: 'lib/sum.js', content: 'exports.one = exports.two = 1;\n' };
    const ofCode = scene.input({ ...plan(code), test_command: contract.tests[0] });
    const ofBoth = scene.input({
      ...plan(code, { path: 'spec/sum.test.js', content: suite('one', 'two') }),
      test_command: contract.tests[0],
    });
    const forgetting = ['sh', '-c', 'XDG_CACHE_HOME=$(mktemp -d) exec "$@"', 'sh'];
    const commands = {
      'the suite alone': [scene, ...contract.tests[0].split(' ')],
      'code alone, baseline remembered': [scene, 'node', GATE, 'run', '--plan', ofCode],
      'code and tests, baseline remembered': [scene, 'node', GATE, 'run', '--plan', ofBoth],
      'code and tests, first time': [scene, ...forgetting, 'node', GATE, 'run', '--plan', ofBoth],
    };
    const ms = medians(5, commands);
    for (const [work, [, ...argv]] of Object.entries(commands)) {
      writeFileSync(scene.env.RUNS, '');
      execute(scene, argv);
      ratio(work, ms[work], ms['the suite alone'], 'the suite', `whole runs: ${scene.read(scene.env.RUNS).length}`);
    }
  },
  memory() {
    const scene = kept(projectOf(1000, { sandbox: 'auto' }));
    const flood = scene.input(planRunning('head -c 1000000000 /dev/zero'));
    row(
      'peak memory, a test that prints 1 GB',
      peakMegabytes(scene, 'run', '--plan', flood, '--name', 'add'),
      '',
      '200 MB',
    );
    row('peak memory, `gate verify`', peakMegabytes(scene, 'verify', 'agent/add'), '', '200 MB');
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, ${spawnSync('git', ['version']).stdout}`);
row('work', 'median', 'ratio', 'target');
row('---', '---', '---', '---');
for (const name of chosen) {
  try {
    SECTIONS[name]();
  } finally {
    for (const scene of scenes.splice(0)) scene.dispose();
  }
}
