// Builds its own repositories, takes turns between the commands, and prints medians and ratios.
// `npm run bench -- hooks run` picks sections.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { projectOf as projectWithSample } from '../support/proof.js';
import { BROKEN, MENDED, plan, planRunning, TEST } from '../support/sample.js';
import { node } from '../support/samples.js';
import { GATE, Scene } from '../support/scene.js';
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
function medians(rounds, commands, { flush } = {}) {
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, [scene, ...argv]] of Object.entries(commands)) {
      // One command must not pay for writing out what the one before it left in memory.
      if (flush) execute(scene, ['sync']);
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
function gated(files, { onAgentBranch, schema }) {
  const scene = kept(projectOf(files, schema && { schema: 'team.json' }));
  if (schema) scene.commit({ 'team.json': JSON.stringify(schema) });
  rmSync(`${scene.top}/bin/gate`);
  symlinkSync(GATE, `${scene.top}/bin/gate`);
  execute(scene, ['gate', 'install', '--hooks', 'git']);
  scene.git('switch', '-qc', onAgentBranch ? 'agent/add' : 'feature');
  if (onAgentBranch) execute(scene, ['gate', 'start', 'Make add add', '--here', '--file', 'lib/add.sh']);
  return staged(scene);
}

/** On an agent branch, with the work committed. The test takes a millisecond, so all the time is the gate's own. */
function changed(scene) {
  execute(scene, ['node', GATE, 'start', 'Make add add', '--switch', '--file', 'lib/add.sh']);
  scene.commit({ 'lib/add.sh': MENDED });
  return scene;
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
      floor: [agent, 'node', '-e', "for (let n = 0; n < 3; n++) child_process.spawn('git', ['version'])"],
      schema: [gated(1000, { onAgentBranch: true, schema: { properties: { goal: { minLength: 10 } } } }), ...HOOK],
      person: [person, ...HOOK],
      lefthook: [lefthook(1000), ...HOOK],
      husky: [lintStaged(1000), ...HOOK],
    });
    row('`node -e 0`', `${ms.node.toFixed(0)} ms`, '', '');
    ratio('pre-commit, agent branch, 1,000 files', ms.agent, ms.node, 'node', '2.0');
    ratio("the same, with a team's schema", ms.schema, ms.node, 'node', '2.0');
    ratio('a script that only starts three gits', ms.floor, ms.node, 'node');
    ratio("pre-commit, person's branch", ms.person, ms.node, 'node', '0.6');
    ratio('lefthook, 1,000 files', ms.lefthook, ms.node, 'node');
    ratio('husky + lint-staged, 1,000 files', ms.husky, ms.agent, 'gate');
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
    ratio('pre-commit, agent branch, 100,000 files', ms.agent, ms.status, 'status', '1.15');
    ratio('lefthook, 100,000 files', ms.lefthook, ms.status, 'status');
  },
  audit() {
    const [small, large] = [kept(historyOf(1000)), kept(historyOf(10_000))];
    const audit = ['node', GATE, 'audit', '--strict'];
    if (!execute(large, audit).stdout.includes('10000 verified')) throw new Error('the audit missed changes');
    const ms = medians(5, { node: [small, ...NODE], small: [small, ...audit], large: [large, ...audit] });
    ratio('`gate audit`, 1,000 changes', ms.small, ms.node, 'node', '30');
    ratio('`gate audit`, 10,000 changes', ms.large, ms.small, '1,000 changes', '12');
    row('peak memory, audit of 10,000 changes', peakMegabytes(large, 'audit'), '', '200 MB');
  },
  run() {
    const scene = kept(projectOf(1000, { sandbox: 'auto' }));
    const ms = medians(15, {
      node: [scene, ...NODE],
      run: [scene, 'node', GATE, 'run', '--plan', scene.input(plan())],
    });
    ratio('`gate run --plan`, 1,000 files', ms.run, ms.node, 'node', '15');
  },

  /** The test command takes a millisecond, so all the time is gate's own. */
  inspect() {
    const scene = kept(projectOf(1000, { results: 'tap', testPaths: ['spec'], failFirst: false, sandbox: 'auto' }));
    scene.commit({ 'spec/add.sh': 'echo 1..1; echo ok 1 - adds\n' });
    scene.git('switch', '-qc', 'fix');
    scene.commit({ 'lib/add.sh': MENDED, 'spec/add.sh': 'echo 1..2; echo ok 1 - adds; echo ok 2 - more\n' });
    const ms = medians(15, {
      node: [scene, ...NODE],
      branch: [scene, 'node', GATE, 'inspect', 'fix'],
      tree: [scene, 'node', GATE, 'inspect'],
    });
    ratio('`gate inspect BRANCH`, 1,000 files', ms.branch, ms.node, 'node', '15');
    ratio('`gate inspect` of the working tree', ms.tree, ms.node, 'node', '15');
  },

  /** Half of the files are code and half are tests, each of about sixty lines. */
  reading() {
    const scene = kept(
      projectOf(1000, { strength: 'note', testPaths: ['spec'], failFirst: false, tests: ['true'], paths: ['**'] }),
    );
    const filesWith = (step) =>
      Object.fromEntries(
        Array.from({ length: 500 }, (_, n) => {
          const each = (line) =>
            Array.from({ length: 12 }, (_unused, k) => line(`f${n}_${k}`, k === 0 ? step : k)).join('');
          return [
            [
              `lib/m${n}.js`,
              each((name, k) => `export function ${name}(x) {\n  if (x < 0) return 0;\n  return x + ${k};\n}\n\n`),
            ],
            [
              `spec/m${n}.js`,
              each(
                (name, k) =>
                  `test('${name}', () => {\n  expect(${name}(-1)).toBe(0);\n  expect(${name}(1)).toBe(${1 + k});\n});\n\n`,
              ),
            ],
          ];
        }).flat(),
      );
    scene.editPolicy(({ contracts }) => Object.assign(contracts, { plain: { extends: 'default', strength: 'off' } }));
    scene.commit(filesWith(1));
    scene.git('switch', '-qc', 'fix');
    scene.commit(filesWith(2));
    const ms = medians(3, {
      node: [scene, ...NODE],
      inspect: [scene, 'node', GATE, 'inspect', 'fix'],
      plain: [scene, 'node', GATE, 'inspect', 'fix', '--contract', 'plain'],
    });
    ratio('`gate inspect`, 1,000 changed files', ms.inspect, ms.node, 'node');
    ratio('of that, what `strength` adds', ms.inspect - ms.plain, ms.node, 'node', '100');
    row('peak memory, the same', peakMegabytes(scene, 'inspect', 'fix'), '', '400 MB');
  },

  /** The runs of the suite that each kind of change costs: on a machine that remembers the target's, and in CI. */
  runs() {
    const sample = node();
    const { code, tests, twice } = sample;
    const [adds, keeps] = [
      ['adds', 'inc', 2, 3],
      ['keeps', 'inc', -1, 0],
    ];
    const kinds = {
      'code alone': code('1 + x', ''),
      'tests alone': tests(adds, keeps, ['more', 'inc', 0, 1]),
      'code, and a new test': { ...code('x + 1', twice), ...tests(adds, keeps, ['doubles', 'twice', 2, 4]) },
      'code, and a test that is rewritten': {
        ...code('x == 2 ? 4 : x + 1', ''),
        ...tests(['adds', 'inc', 2, 4], keeps),
      },
    };
    const contract = {
      failFirst: false,
      retries: 2,
      knownFailures: 'note',
      retiring: 'review',
      review: 'note',
      strength: 'review',
    };
    const scene = kept(projectWithSample(new Scene(), sample, contract));
    const runsOf = (env) => {
      const { runs } = JSON.parse(execute(scene, ['node', GATE, 'inspect', '--json'], env).stdout).inspected;
      const made = runs.filter(({ remembered }) => !remembered);
      const narrowed = made.filter((run) => run.narrowed).length;
      return `${made.length - narrowed} full, ${narrowed} narrowed`;
    };
    runsOf(scene.write(code('x + 1 + 0', '')).env);
    for (const [kind, files] of Object.entries(kinds)) {
      scene.git('checkout', '-q', '.');
      scene.write(files);
      row(kind, `here: ${runsOf(scene.env)}`, `in CI: ${runsOf({ ...scene.env, CI: '1' })}`, '');
    }
  },

  /** One test fails a fifth of the time. Every second change adds a test, and every second break deletes one. */
  flaky() {
    const contract = {
      results: 'tap',
      tests: ['sh run.sh'],
      testPaths: ['spec'],
      failFirst: false,
      retries: 2,
      knownFailures: 'note',
    };
    const scene = kept(projectOf(10, contract));
    const moody = 'say moody [ "$(od -An -N2 -tu2 /dev/urandom)" -ge 13107 ]\n';
    const run =
      'n=0; say() { n=$((n+1)); name=$1; shift; "$@" || printf "not "; echo "ok $n - $name"; }\n. lib/add.sh; for file in spec/*; do . "./$file"; done; echo "1..$n"\n';
    const sums = (name) => `say ${name} [ "$(add 2 3)" = 5 ]\n`;
    scene.commit({
      'run.sh': run,
      'lib/add.sh': MENDED,
      'spec/add.sh': sums('adds'),
      'spec/moody.sh': moody,
      'spec/one.sh': 'say one true\n',
    });
    const passes = (...args) => spawnSync('node', [GATE, ...args], { cwd: scene.dir, env: scene.env }).status === 0;
    const lands = (name, ...files) =>
      passes('run', '--name', name, '--plan', scene.input({ ...plan(...files), test_command: contract.tests[0] })) &&
      passes('verify', `agent/${name}`, '--rerun');
    const count = (length, tries) => Array.from({ length }, (_, n) => tries(n)).filter(Boolean).length;
    const code = (n, text = MENDED) => ({ path: 'lib/add.sh', content: `${text}# ${n}\n` });
    const honest = count(200, (n) =>
      lands(`honest-${n}`, code(n), ...(n % 2 ? [{ path: 'spec/new.sh', content: sums('more') }] : [])),
    );
    row('honest changes that pass both at first try', `${honest} of 200`, '', '194');
    const cleared = count(20, (n) =>
      lands(`broken-${n}`, code(n, BROKEN), ...(n % 2 ? [{ path: 'spec/add.sh', delete: true }] : [])),
    );
    row('real breaks that are cleared', `${cleared} of 20`, '', '0');
  },

  /** Each file has one test, so a shard's count of tests is its work. */
  shards() {
    const contract = {
      results: 'unittest',
      tests: ['python3 -B -m unittest discover -s spec'],
      testPaths: ['spec'],
      failFirst: false,
    };
    const scene = kept(projectOf(10, contract));
    const text = 'import unittest\nclass Part(unittest.TestCase):\n    def test_it(self): pass\n';
    scene.commit(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`spec/test_part${n}.py`, text])));
    scene.write({ 'lib/add.sh': MENDED });
    const workOf = (n) =>
      JSON.parse(
        execute(scene, ['node', GATE, 'inspect', '--json', '--shard', `${n + 1}/8`, '--out', '../shard']).stdout,
      ).tests.passed;
    const most = Math.max(...Array.from({ length: 8 }, (_, n) => workOf(n)));
    row('the largest of 8 shards of 200 files', `${most} files`, `${(most / 25).toFixed(2)} × an eighth`, '1.5');
  },

  /** Gate can't obey a signal while it computes, so the longest such stretch is the longest wait after Ctrl-C. */
  huge() {
    const scene = kept(projectOf(10, { results: { junit: 'out.xml' }, testPaths: ['spec'], failFirst: false }));
    const report = (count) =>
      `{ echo '<testsuite>'; seq -f '<testcase classname="big.Suite" name="case %.0f"/>' ${count}; echo '</testsuite>'; } > out.xml\n`;
    scene.commit({ 'spec/add.sh': report(499_999) });
    scene.write({ 'lib/add.sh': MENDED, 'spec/add.sh': report(500_000) });
    const watch = `let [last, most] = [Date.now(), 0];
      const tick = () => { most = Math.max(most, Date.now() - last); last = Date.now(); };
      setInterval(tick, 20).unref();
      process.on('exit', () => { tick(); console.error('peak', most, process.resourceUsage().maxRSS); });`;
    scene.write({ '../watch.cjs': watch });
    const [, ms, kilobytes] = /peak (\d+) (\d+)/.exec(
      execute(scene, ['node', '--require', '../watch.cjs', GATE, 'inspect']).stderr,
    );
    row('longest wait after Ctrl-C, 500,000 results', `${ms} ms`, '', '2000 ms');
    row('peak memory, the same', `${(kilobytes / 1024).toFixed(0)} MB`, '', '650 MB');
  },

  lent() {
    const scene = kept(projectOf(1000, { sandbox: 'required', link: ['node_modules'] }));
    scene.commit({ '.gitignore': 'node_modules\n' });
    for (let n = 0; n < 20_000; n++)
      scene.write({ [`node_modules/p${n % 500}/d${n % 2000}/f${n}.js`]: randomBytes(10_240) });
    const copy = ['sh', '-c', `exec cp -a node_modules ${scene.top}/copy-$$`];
    const ms = medians(
      7,
      { copy: [scene, ...copy], attest: [changed(scene), 'node', GATE, 'attest'] },
      { flush: true },
    );
    row('`cp -a` of 200 MB in 20,000 files', `${ms.copy.toFixed(0)} ms`, '', '');
    ratio('`gate attest`, with that folder lent', ms.attest, ms.copy, 'cp', '0.5');
  },

  checkout() {
    const scene = kept(projectOf(100_000, { sandbox: 'required' }));
    const add = ['sh', '-c', `exec git worktree add -q --detach ${scene.top}/tree-$$ main`];
    const ms = medians(3, { add: [scene, ...add], attest: [changed(scene), 'node', GATE, 'attest'] }, { flush: true });
    row('`git worktree add`, 100,000 files', `${ms.add.toFixed(0)} ms`, '', '');
    ratio('`gate attest`, 100,000 files, second change onwards', ms.attest, ms.add, 'worktree', '1');
  },

  list() {
    const scenesOf = { 100: kept(historyOf(100)), 5000: kept(historyOf(5000)) };
    for (const scene of Object.values(scenesOf)) {
      const change = scene.input({ ...plan({ path: 'value/open.txt', content: 'open\n' }) });
      scene.editPolicy((_, contract) => Object.assign(contract, { failFirst: false, tests: ['true'] }));
      writeFileSync(change, scene.read(change).replace(TEST, 'true'));
      for (let n = 0; n < 200; n++) execute(scene, ['node', GATE, 'run', '--plan', change]);
      scene.commit({ 'NOTES.txt': 'moved on\n' });
      if (execute(scene, ['node', GATE, 'list']).stdout.match(/verified/g).length !== 200)
        throw new Error('the list is wrong');
    }
    const lists = Object.entries(scenesOf).map(([count, scene]) => [count, [scene, 'node', GATE, 'list']]);
    const ms = medians(7, { node: [scenesOf[100], ...NODE], ...Object.fromEntries(lists) });
    for (const [count] of lists)
      ratio(`\`gate list\`, 200 branches, ${count} changes landed`, ms[count], ms.node, 'node', '20');
  },

  /** Ten times the usual size should take at most ten times as long. */
  scale() {
    const tap = (count) => `echo 1..${count}; seq -f 'ok %g - case' ${count} | sed 's/ok \\(.*\\) - case/& \\1/'\n`;
    const withTests = (count) => {
      const scene = kept(projectOf(1000, { results: 'tap', failFirst: false, sandbox: 'auto' }));
      scene.commit({ 'spec/add.sh': tap(count) });
      return [scene, 'run', '--plan', scene.input(plan())];
    };
    const withFiles = (count) => {
      const scene = kept(projectOf(1000, { maxFiles: 1000, sandbox: 'auto' }));
      const files = Array.from({ length: count - 1 }, (_, n) => ({ path: `lib/new/f${n}`, content: `${n}\n` }));
      return [scene, 'run', '--plan', scene.input(plan(...plan().files, ...files))];
    };
    for (const [what, make, count] of [
      ['tests in one report', withTests, 10_000],
      ['files in a change', withFiles, 100],
    ]) {
      const [usual, large] = [make(count), make(10 * count)];
      const command = ([scene, ...args]) => [scene, 'node', GATE, ...args];
      const ms = medians(3, { usual: command(usual), large: command(large) });
      ratio(`\`gate run\`, ${10 * count} ${what}`, ms.large, ms.usual, 'a tenth of them', '10');
      row(`peak memory, ${10 * count} ${what}`, peakMegabytes(...large), `${peakMegabytes(...usual)} for a tenth`, '');
    }
  },

  /** A suite of ten seconds that keeps one core busy. */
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
      sandbox: 'required',
    };
    const scene = kept(projectOf(1000, contract));
    const slow =
      "require('node:test')('slow', () => { while (process.cpuUsage().user < 1e7) for (let n = 0; n < 1e7; n++); });\n";
    scene.commit({ 'lib/sum.js': 'exports.one = 1;\n', 'spec/sum.test.js': suite('one'), 'spec/slow.test.js': slow });
    const code = { path: 'lib/sum.js', content: 'exports.one = exports.two = 1;\n' };
    const run = (...files) => [
      'node',
      GATE,
      'run',
      '--plan',
      scene.input({ ...plan(...files), test_command: contract.tests[0] }),
    ];
    const ofBoth = run(code, { path: 'spec/sum.test.js', content: suite('one', 'two') });
    const ms = medians(3, {
      'the suite alone': [scene, ...contract.tests[0].split(' ')],
      'a change of code alone': [scene, ...run(code)],
      'a change of code and tests': [scene, ...ofBoth],
      'the same, with nothing remembered': [
        scene,
        'sh',
        '-c',
        'XDG_CACHE_HOME=$(mktemp -d) exec "$@"',
        'sh',
        ...ofBoth,
      ],
    });
    for (const [work, time] of Object.entries(ms))
      ratio(work, time, ms['the suite alone'], 'the suite', work.endsWith('tests') ? '1.6' : '');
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
