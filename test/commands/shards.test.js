import fc from 'fast-check';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused } from '../support/expect.js';
import { projectOf, propose } from '../support/proof.js';
import { ava, cargo, go, jest, maven, mocha, node, pytest, unittest, vitest } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('shards');

const PARTS = ['a', 'b', 'c', 'd', 'e', 'f'];
const partOf = (sample, name, x) =>
  sample.file(sample.test(`part_${name}`, sample.check('inc', x, x + 1)), `part_${name}`);

function project(scene, sample, contract) {
  const parts = PARTS.map((name, x) => partOf(sample, name, 10 + x));
  return projectOf(scene, sample, { failFirst: false, ...contract }).commit(Object.assign({}, ...parts));
}

function branch(scene, files) {
  scene.git('switch', '-qC', 'fix', 'main');
  scene.commit({ 'NOTES.txt': 'edited\n', ...files });
  scene.git('switch', '-q', 'main');
}

async function sharded(scene, count, ...command) {
  const files = Array.from({ length: count }, (_, at) => `${scene.top}/shard-${at}.json`);
  const parts = [];
  for (const [at, file] of files.entries())
    parts.push(await scene.gate(...command, '--shard', `${at + 1}/${count}`, '--out', file));
  return { parts, files, whole: await scene.gate(...command, '--combine', ...files) };
}

const RUNNERS = [
  [test.slow('bubblewrap', 'pytest'), pytest()],
  ...[unittest(), jest(), vitest(), mocha(), ava()].map((sample) => [test.slow('bubblewrap', 'registry'), sample]),
  ...[go(), cargo(), maven()].map((sample) => [test.slow('bubblewrap', sample.results), sample]),
];

for (const [declare, sample] of RUNNERS) {
  declare(`${sample.results}: each test runs in one shard`, async (scene) => {
    project(scene, sample);
    await sample.prepare?.(scene);
    branch(scene, {});
    const { parts, whole } = await sharded(scene, 2, 'inspect', 'fix');
    const counts = parts.map((part) => accepted(part).tests.passed);
    assert.ok(counts.every(Boolean), `${counts}`);
    assert.is(accepted(whole).tests.passed, 2 + PARTS.length + (sample.others ?? 0));
  });
}

const sample = node();
const UNSANDBOXED = { sandbox: 'off', link: [] };

test('the combined verdict is that of one whole run', async (scene) => {
  project(scene, sample, { ...UNSANDBOXED, strength: 'review', retiring: 'review' });
  const changes = fc.record({
    broken: fc.subarray([0, 1, 2, 3], { maxLength: 1 }),
    deleted: fc.subarray([0, 1, 2, 3], { maxLength: 2 }),
    adds: fc.boolean(),
  });
  const gist = ({ exit, json: { findings, tests } }) => [
    exit,
    findings.map(({ code, test: id }) => `${code} ${id}`).sort(),
    tests,
  ];
  for (const { broken, deleted, adds } of fc.sample(changes, {
    seed: 7,
    numRuns: process.env.GATE_TEST_ALL ? 12 : 2,
  })) {
    const gone = deleted.map((at) => [Object.keys(partOf(sample, PARTS[at], 0))[0], null]);
    const added = adds ? sample.file(sample.test('doubles', sample.check('twice', 2, 4)), 'new') : {};
    branch(scene, {
      ...sample.code(`[${broken}].includes(x - 10) ? 0 : x + 1`, sample.twice),
      ...Object.fromEntries(gone),
      ...added,
    });
    assert.equal(gist((await sharded(scene, 2, 'inspect', 'fix')).whole), gist(await scene.gate('inspect', 'fix')));
  }
});

test.slow('go')('a test that moves to another shard is no proof there', async (scene) => {
  const inGo = go();
  const old = inGo.test('adds', inGo.check('inc', 2, 3));
  projectOf(scene, inGo);
  // These two files lie in different shards.
  scene.commit({ 'lib_test.go': null, ...inGo.file(old, 'a') });
  branch(scene, { 'a_test.go': null, ...inGo.file(`${old}var _ = twice\n`, 'e'), ...inGo.code('x + 1', inGo.twice) });
  refused((await sharded(scene, 2, 'inspect', 'fix')).whole, 'test-already-passes');
});

test.slow()(
  'a rerun in shards needs its proof in one of them, runs the checks once, and takes no foreign file',
  async (scene) => {
    project(scene, sample, { ...UNSANDBOXED, failFirst: true, checks: [`sh -c "echo ran >> ${scene.top}/checks"`] });
    const proven = {
      ...sample.code('x + 1', sample.twice),
      ...sample.file(sample.test('doubles', "assert.ok(lib.twice || fs.existsSync('mended'));"), 'new'),
    };
    accepted(await propose(scene, sample, proven, '--name', 'add'));
    scene.write({ '../checks': '' });
    const { whole, files } = await sharded(scene, 2, 'verify', 'agent/add', '--rerun');
    assert.equal(
      [accepted(whole).changes[0].tests.proving, scene.read('../checks')],
      [['test/new.test.js::doubles'], 'ran\n'],
    );
    const combine = (...some) => scene.verify('--rerun', '--combine', ...some);
    for (const some of [[files[0]], [...files, files[1]], [files[0], scene.input({})], [files[0], 'nowhere']])
      refused(await combine(...some), 'shard-missing');
    scene.commit({ mended: '' });
    refused(await combine(...files), 'shard-missing');
    assert.equal(codesOf((await sharded(scene, 2, 'verify', 'agent/add', '--rerun')).whole.json.findings), [
      'test-already-passes',
    ]);
  },
);

test("a runner that can't be narrowed, and a shard that is none, are usage", async (scene) => {
  branch(scene.project(), {});
  for (const shard of ['1/2', '3/2', 'x'])
    refused(await scene.gate('inspect', 'fix', '--shard', shard, '--out', '../out'), 'usage');
});

test.run();
