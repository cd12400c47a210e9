import { once } from 'node:events';
import { readdirSync, symlinkSync, utimesSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused, says } from '../support/expect.js';
import { projectOf, propose } from '../support/proof.js';
import { MENDED, plan, planRunning, TEST } from '../support/sample.js';
import { cargo } from '../support/samples.js';
import { withJson } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('layers, and what is kept between jobs');
const layered = test.needs('overlays');
const project = (scene, contract, files) =>
  scene.project({ contract: { sandbox: 'required', maxFiles: 9, ...contract }, files });
const cacheOf = (scene, kind) => {
  const folder = join(scene.home, '.cache/gate', kind);
  return scene.has(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
};
const runAs = (scene, name, value = plan()) => scene.gate('run', '--plan', scene.input(value), '--name', name);

layered('every kind of damage to the tree is found, exactly as in a copy', async (scene) => {
  const files = {
    'a/one': '1',
    'a/two': '2',
    'b/c/three': '3',
    'd/four': '4',
    'e/five': '5',
    six: '6',
    seven: '7',
    '.gitignore': '*.log\n',
  };
  const damage = `rm -r a; mkdir a; printf 1 > a/one; rm -r b; rm -r d; echo > d; chmod +x e/five; rm six; mkdir six; echo > six/x
    touch seven; mkdir -p new/deep; echo > new/deep/file; echo > new/a.log`;
  const found = async (where) =>
    (await where.run(planRunning(damage))).json.findings.map(({ path, state }) => `${path} ${state}`).sort();
  const expected = [
    'a/two deleted',
    'b/c/three deleted',
    'd added',
    'd/four deleted',
    'e/five changed',
    'new/deep/file added',
    'six changed',
  ];
  assert.equal(await found(project(scene, { failFirst: false }, files)), expected);
  assert.equal(await found(scene.with({ GATE_CHECKOUT: 'copy' })), expected);
});

layered('deleted files and the folders that they empty are gone, and a file may become a folder', async (scene) => {
  project(scene, {}, { 'lib/old/a': 'a', 'lib/kept/a': 'a', 'lib/kept/b': 'b', 'lib/x': 'x' });
  const gone = ['lib/old/a', 'lib/kept/a', 'lib/x'].map((path) => ({ path, delete: true }));
  const look = planRunning(
    '[ "$(echo $(find lib | sort))" = "lib lib/add.sh lib/kept lib/kept/b lib/x lib/x/y" ] || exit 1',
  );
  accepted(await scene.run(plan(...look.files, ...gone, { path: 'lib/x/y', content: 'y' })));
});

layered("a lent folder is not copied, leads to the tested tree, and keeps no run's writes", async (scene) => {
  const spec = '[ ! -e deps/mark ] || exit 0; touch deps/mark; rm deps/file; . deps/own/add.sh; [ "$(add 2 3)" = 5 ]';
  project(scene, { link: ['deps'] }, { '.gitignore': 'deps\n', 'spec/add.sh': spec }).write({ 'deps/file': 'x' });
  symlinkSync(join(scene.dir, 'lib'), join(scene.dir, 'deps/own'));
  scene.program('cp', 'exit 1');
  accepted(await scene.run());
  refused(await runAs(scene, 'wrong', plan({ path: 'lib/add.sh', content: 'add() { echo 1; }\n' })), 'test-failed');
  assert.equal(readdirSync(join(scene.dir, 'deps')), ['file', 'own']);
});

layered('a test that layers cannot serve gets copies', async (scene) => {
  const result = await project(scene).run(
    planRunning(`node -e "fs.renameSync('spec', 'x'); fs.renameSync('x', 'spec')" || { seq 9000; exit 1; }`),
  );
  says(result, 'start again in copies');
  accepted(result);
});

layered(
  'a damaged or stale checkout in the cache gives the same answer, and --rerun leaves it alone',
  async (scene) => {
    accepted(await project(scene).run());
    const [kept] = cacheOf(scene, 'folders');
    const damages = [
      { 'base/lib/add.sh': MENDED, 'base/spec/add.sh': 'exit 0' },
      { 'base/spec/add.sh': null, 'base/spec/add.sh/x': '' },
      { 'base/lib/stray': '' },
      { 'base-index': 'nonsense' },
      { tree: '0'.repeat(40) },
    ];
    for (const [index, damage] of damages.entries()) {
      scene.write(damage, kept);
      accepted(await runAs(scene, `n${index}`, planRunning('[ ! -e lib/stray ] || exit 1')));
    }
    scene.commit({ '.gitattributes': 'NOTES.txt eol=crlf\n', 'lib/new': '' });
    accepted(await runAs(scene, 'moved', planRunning('[ -e lib/new ] && [ $(wc -c < NOTES.txt) = 7 ] || exit 1')));
    scene.write({ 'base/spec/add.sh': 'exit 1' }, kept);
    accepted(await scene.gate('verify', 'agent/moved', '--rerun'));
    assert.is(scene.read(join(kept, 'base/spec/add.sh')), 'exit 1');
  },
);

layered(
  'a checkout in the cache is not taken from a gate that is suspended, and its loss is no pass',
  async (scene) => {
    project(scene, { failFirst: false, env: ['FLAG'] }).write({ 'flags/wait': '' }, scene.top);
    const waiting = scene.input(planRunning('while [ -e "$FLAG/wait" ]; do sleep 0.1; done'));
    const { child, ended } = scene
      .with({ FLAG: join(scene.top, 'flags') })
      .launch('gate', ['run', '--plan', waiting, '--json']);
    await once(child.stderr, 'data');
    child.kill('SIGSTOP');
    utimesSync(
      cacheOf(scene, 'folders').find((path) => path.endsWith('.lock')),
      1,
      1,
    );
    accepted(await scene.gate('clean'));
    assert.is(cacheOf(scene, 'folders').length, 3);
    scene.write({ [cacheOf(scene, 'folders').find((path) => path.endsWith('.holder'))]: null }, '/');
    scene.write({ 'flags/wait': null }, scene.top);
    child.kill('SIGCONT');
    refused(withJson(await ended), 'io-failed');
  },
);

test.slow('go', 'bubblewrap')("Go's cached passes do not come along with its build cache", async (scene) => {
  const files = {
    'go.mod': 'module m\ngo 1.20\n',
    'lib/run.sh': 'exit 0\n',
    'lib/a_test.go':
      'package a\nimport ("os/exec"; "testing")\nfunc TestRun(t *testing.T) { if exec.Command("sh", "run.sh").Run() != nil { t.Fail() } }\n',
    'other/b_test.go':
      'package b\nimport ("os"; "testing")\nfunc TestB(t *testing.T) { if _, err := os.Stat("../lib/new"); err != nil { t.Fail() } }\n',
  };
  project(scene, { tests: ['go test ./...'], env: ['CGO_ENABLED'] }, files);
  const change = plan({ path: 'lib/run.sh', content: 'exit 1\n' }, { path: 'lib/new', content: 'x' });
  const { excerpt } = refused(
    await scene.with({ CGO_ENABLED: '0' }).run({ ...change, test_command: 'go test ./...' }),
    'test-failed',
  );
  assert.match(excerpt, 'FAIL: TestRun');
});

test.slow('cargo', 'overlays')(
  "build output outlasts an edit of the target's manifest, and is not stale",
  async (scene) => {
    const sample = cargo();
    const manifest = (feature) => ({
      'Cargo.toml': `${sample.files['Cargo.toml']}[features]\ntwo = []\ndefault = [${feature}]\n`,
    });
    const code = sample.code('x + if cfg!(feature = "two") { 2 } else { 1 }', '');
    scene.repository({ ...manifest(''), ...code, ...sample.tests(['adds', 'inc', 2, 3], ['holds', 'inc', 0, 1]) });
    sample.prepare(scene);
    accepted(await scene.write({ 'README.md': 'a' }).gate('inspect'));
    scene.commit({ ...manifest('"two"'), ...sample.tests(['adds', 'inc', 2, 4], ['holds', 'inc', 0, 1]) });
    const { tests } = accepted(await scene.write({ 'README.md': 'b' }).gate('inspect'));
    assert.equal(tests.alreadyFailing, [sample.id('holds')]);
    assert.is(cacheOf(scene, 'folders').filter((entry) => scene.has(join(entry, 'output'))).length, 1);
  },
);

test.slow('cargo', 'overlays')(
  "a program or a build script's file that the change drops is not left over from the target's build",
  async (scene) => {
    const sample = cargo();
    const starts = sample.test(
      'starts',
      'std::process::Command::new("target/debug/my-tool").status().unwrap();',
      'std::fs::read("target/debug/data.txt").unwrap();',
    );
    scene.repository({
      ...sample.files,
      ...sample.code('x', ''),
      ...sample.file(starts),
      'src/bin/my-tool.rs': 'fn main() {}\n',
      'build.rs':
        'fn main() { println!("cargo:rerun-if-changed=Cargo.toml"); std::fs::write("target/debug/data.txt", "").unwrap(); }\n',
    });
    sample.prepare(scene);
    accepted(await scene.write({ 'README.md': 'a' }).gate('inspect'));
    const script = scene.read('build.rs');
    refused(await scene.write({ 'build.rs': script.replace('data', 'other') }).gate('inspect'), 'test-failed');
    refused(await scene.write({ 'build.rs': script, 'src/bin/my-tool.rs': null }).gate('inspect'), 'test-failed');
  },
);

layered('the cache keeps to its limit, doctor shows it, and clean empties it', async (scene) => {
  project(scene, {}, { large: 'x'.repeat(2 ** 21) });
  accepted(await runAs(scene.with({ GATE_CACHE_MB: '1' }), 'one'));
  assert.equal(cacheOf(scene, 'folders'), []);
  accepted(await runAs(scene, 'two'));
  says(await scene.exec('gate', 'doctor'), 'checkouts: layers', ': 3 of 4096 MB');
  assert.ok(accepted(await scene.at(scene.home).gate('clean')).bytes > 2 ** 21);
  assert.equal(cacheOf(scene, 'folders'), []);
  refused(await runAs(scene.with({ GATE_CACHE_MB: 'much' }), 'three'), 'usage');
});

layered('a check starts beside the test and is ended with it, unless the contract says no', async (scene) => {
  project(scene, { failFirst: false, checks: ['sleep 600'] });
  const failing = plan({ path: 'lib/add.sh', content: 'exit 1\n' });
  const hasChecked = async () => {
    const result = await scene.run(failing);
    refused(result, 'test-failed');
    assert.equal(readdirSync(scene.env.TMPDIR), []);
    return result.stderr.includes('Checking');
  };
  assert.is(await hasChecked(), availableParallelism() > 1);
  scene.editPolicy((_, contract) => Object.assign(contract, { parallel: false }));
  assert.is(await hasChecked(), false);
});

test("a run starts from what the target's code built, and never from what a change's code built", async (scene) => {
  scene.program(
    'go',
    `echo "$(cat "$GOCACHE"/who 2>/dev/null)" >> ${scene.top}/seen; cat lib/who > "$GOCACHE/who"; ${TEST}`,
  );
  scene.project({ contract: { tests: ['go test'], checks: ['go vet'] }, files: { 'lib/who': 'target' } });
  const change = { ...plan(...plan().files, { path: 'lib/who', content: 'change' }), test_command: 'go test' };
  accepted(await runAs(scene, 'one', change));
  accepted(await runAs(scene, 'two', change));
  scene.write({ 'output/who': 'damage' }, cacheOf(scene, 'folders')[0]);
  accepted(await runAs(scene, 'three', change));
  assert.is(scene.read('../seen').replaceAll('\n', ' '), ' target target target target target  target target ');
});

test("the shim skips Node on a person's branch only while nothing that it went by has changed", async (scene) => {
  accepted(await scene.project().withRemote().gate('install'));
  scene.program('gate', `echo >> ${scene.top}/starts; exec '${process.execPath}' "$(git config gate.script)" "$@"`);
  const startsNode = async () => {
    scene.write({ starts: '' }, scene.top);
    const { exit } = await scene.exec('git', 'commit', '--allow-empty', '-m', 'Work');
    return [scene.read('../starts') !== '', exit];
  };
  scene.git('switch', '-qc', 'mine');
  assert.equal(
    [await startsNode(), await startsNode()],
    [
      [true, 0],
      [false, 0],
    ],
  );
  const harmless = scene.git('rev-parse', 'main');
  await scene.onBranch('strict', () =>
    scene.editPolicy((policy) => Object.assign(policy, { agentBranches: ['mine'] })),
  );
  scene.git('switch', '-q', 'mine');
  const moves = [
    [
      ['update-ref', 'refs/remotes/origin/main', 'strict'],
      ['update-ref', 'refs/remotes/origin/main', harmless],
    ],
    [
      ['config', 'gate.base', 'strict'],
      ['config', '--unset', 'gate.base'],
    ],
    [
      ['config', 'branch.mine.gateBase', 'strict'],
      ['config', '--unset', 'branch.mine.gateBase'],
    ],
    [
      ['switch', '-qc', 'agent/x'],
      ['switch', '-q', 'mine'],
    ],
  ];
  for (const [move, back] of moves) {
    await startsNode();
    scene.git(...move);
    assert.equal(await startsNode(), [true, 1], move.join(' '));
    scene.git(...back);
  }
});

test("a hook gives the same answer with a team's schema from the cache, damaged or not", async (scene) => {
  const schema = { properties: { goal: { minLength: 12 }, files: { uniqueItems: true } } };
  accepted(
    await scene
      .project({ contract: { schema: 'team.json' }, files: { 'team.json': JSON.stringify(schema) } })
      .gate('install'),
  );
  const work = await scene.start();
  const codes = async () => (await work.gate('hook', 'pre-commit')).json.findings.map(({ code }) => code);
  assert.equal([await codes(), await codes()], [[], []]);
  scene.write({ [cacheOf(scene, 'schemas')[0]]: 'damage' }, '/');
  assert.equal(await codes(), []);
  scene.commit({ 'team.json': JSON.stringify({ properties: { goal: { minLength: 99 } } }) });
  assert.equal([await codes(), await codes()], [['plan-invalid'], ['plan-invalid']]);
});

test.slow('overlays', 'cargo')(
  "cargo: the last target's build output is used, and never stands in for the new target",
  async (scene) => {
    const sample = cargo();
    sample.prepare(projectOf(scene, sample, { failFirst: false }));
    const change = (name) => propose(scene, sample, { 'NOTES.txt': `${name}\n` }, '--name', name);
    accepted(await change('first'));
    scene.commit(sample.code('x + 2', ''));
    refused(await propose(scene, sample, sample.code('x + 3', '')), 'test-failed');
    refused(await change('second'), 'test-failed');
    scene.commit(sample.code('x + 1', ''));
    accepted(await change('third'));
  },
);

test.run();
