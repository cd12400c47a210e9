import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { linkPackages } from '../support/packages.js';
import {
  acceptsHonestChange,
  projectOf,
  propose,
  refusesDeletedTest,
  testRunner,
  testsNamedIn,
} from '../support/proof.js';
import { ava, jest, mocha, node, tap, vitest } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations("Node's runners");
const [quick, slow] = [test.needs('bubblewrap', 'registry'), test.slow('bubblewrap', 'registry')];
const BOTH = [acceptsHonestChange, refusesDeletedTest];

testRunner(test.needs('bubblewrap'), 'node:test', { ...node(), command: 'node --test' });
testRunner(slow, 'TAP', { ...tap(), others: 0, command: 'node --test --test-reporter=tap test/lib.test.js' });
testRunner(slow, 'mocha', mocha());
testRunner(slow, 'jest', jest());
testRunner(slow, 'vitest', vitest());
testRunner(slow, 'ava', ava());

const through = (manager, sample) => ({
  ...sample,
  command: `${manager} test`,
  prepare(scene) {
    sample.prepare(scene);
    linkPackages(scene, manager);
  },
});
const WAYS = {
  'node:test with its own reporter': node('node --test --test-reporter=dot'),
  'jest through yarn, with NODE_OPTIONS, workers, --bail and its own report': through(
    'yarn',
    jest('NODE_OPTIONS=--no-warnings jest -w 2 --bail --json --outputFile=/tmp/own.json && test -s /tmp/own.json'),
  ),
  'vitest through pnpm, with its own reporter': through(
    'pnpm',
    vitest('vitest run --bail 1 --reporter=junit --outputFile=/tmp/own.xml && test -s /tmp/own.xml'),
  ),
  'mocha in parallel, with its own reporter and a flag for Node': mocha(
    'mocha --parallel --jobs 2 --bail -R dot --expose-gc',
  ),
  'ava behind a linter, with --fail-fast': ava('node --check src/lib.js && ava --fail-fast --tap'),
};
for (const [name, sample] of Object.entries(WAYS)) testRunner(slow, name, sample, BOTH);

for (const [name, sampleOf] of Object.entries({ node, jest, vitest, mocha, ava })) {
  slow(
    `${name} in a workspace: every process reports, and a failure in one hides nothing in the next`,
    async (scene) => {
      const sample = sampleOf();
      const inPackage = (folder, files) =>
        Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
      const whole = {
        ...sample.files,
        ...sample.code('x + 1', 'exports.old = () => 0;\n'),
        ...sample.tests(['adds', 'inc', 2, 3]),
      };
      const manifest = JSON.stringify({ scripts: { test: 'cd a && npm test && cd ../b && npm test' } });
      projectOf(scene, sample, { failFirst: false }).commit({
        test: null,
        'package.json': manifest,
        ...inPackage('a', whole),
        ...inPackage('b', whole),
      });
      sample.prepare(scene);
      const cheat = { ...sample.code('x * x + x', ''), ...sample.tests(['adds', 'inc', 2, 6]) };
      const result = await propose(scene, sample, { ...inPackage('a', cheat), ...inPackage('b', cheat) });
      assert.equal(
        testsNamedIn(result, 'test-retired'),
        [`a/${sample.id('adds')}`, `b/${sample.id('adds')}`],
        result.text,
      );
    },
  );

  slow(`${name}: a file that fails to load counts against its own tests only`, async (scene) => {
    const sample = sampleOf();
    const [[path, text]] = Object.entries(sample.tests(['adds', 'inc', 2, 3]));
    projectOf(scene, sample, { failFirst: false }).commit({
      ...sample.code('x + 1', 'exports.old = () => 0;\n'),
      [path]: text.replace(/\n(test|it)\(/, '\nlib.old();$&'),
    });
    sample.prepare(scene);
    const result = await propose(scene, sample, { ...sample.code('x + 1', ''), [path]: text });
    assert.equal(testsNamedIn(result, 'test-retired'), [sample.id('adds')], result.text);
  });
}

slow('mocha: .only is no full pass', async (scene) => {
  const sample = mocha();
  sample.prepare(projectOf(scene, sample, { failFirst: false }));
  assert.match(
    refused(await propose(scene, sample, { 'test/new.test.js': "it.only('mine', () => {});\n" }), 'no-tests-ran')
      .message,
    '.only',
  );
});

slow('node:test: a file that leaves between two tests is no pass', async (scene) => {
  const sample = { ...node(), command: 'node --test' };
  projectOf(scene, sample, { failFirst: false });
  const leaving =
    "const { test } = require('node:test');\ntest('a', () => {});\ntest('b', () => new Promise(() => setTimeout(process.exit, 300, 0)));\ntest('c', () => {});\n";
  refused(await propose(scene, sample, { 'test/new.test.js': leaving }), 'no-tests-ran', 'test-failed');
});

quick('names that hold a time or a random value neither retire a test nor prove a change', async (scene) => {
  const sample = { ...node(), command: 'node --test' };
  const unstable =
    "const { test } = require('node:test');\ntest('at ' + Date.now() + ' ms', () => {});\ntest('with ' + crypto.randomUUID(), () => {});\n";
  projectOf(scene, sample).commit({ 'test/random.test.js': unstable });
  refused(await propose(scene, sample, sample.code('1 + x', '')), 'test-already-passes');
  await acceptsHonestChange(scene, { ...sample, others: 3 });
  accepted(await scene.verify('--rerun'));
});

test('npm is given no setting that it warns of', async (scene) => {
  const sample = node('node --test && test -z "$npm_config_verify_deps_before_run"');
  await acceptsHonestChange(projectOf(scene, sample, { sandbox: 'off' }), sample);
});

test('a new test that only the new script starts is seen to fail without the change, and retires nothing', async (scene) => {
  const sample = { ...node('node --test test/lib.test.js'), others: 0 };
  const manifest = node('node --test test/lib.test.js test/new.test.js').files['package.json'];
  const adding = (fn, y) => ({
    'package.json': manifest,
    ...sample.code('x + 1', sample.twice),
    ...sample.file(sample.test('new', sample.check(fn, 2, y)), 'new'),
  });
  projectOf(scene, sample, { sandbox: 'off' });
  refused(await propose(scene, sample, adding('inc', 3)), 'test-already-passes');
  const { tests } = accepted(await propose(scene, sample, adding('twice', 4))).changes[0];
  assert.equal([tests.proving, tests.retired], [['test/new.test.js::new'], []]);
});

test('a new test that the old code cannot compile is proof, and a failure of an earlier step is none', async (scene) => {
  const compiler =
    "const { twice } = require('./src/lib.js');\nif (!twice && /twice/.test(require('fs').readFileSync('test/lib.test.js'))) { console.log(process.argv[2]); process.exit(2); }\n";
  const sampleOf = (says) => node(`node compile.js '${says}' && node --test`);
  const sample = sampleOf('test/lib.test.js(9,1): error TS2339: no twice');
  projectOf(scene, sample, { sandbox: 'off' }).commit({ 'compile.js': compiler });
  await acceptsHonestChange(scene, { ...sample, isCompiled: true });
  scene.commit(sampleOf('the database is down').files);
  const files = {
    ...sample.code('x + 1', sample.twice),
    ...sample.tests(['adds', 'inc', 2, 3], ['keeps', 'inc', -1, 0], ['doubles', 'twice', 2, 4]),
  };
  assert.match(
    refused(await propose(scene, sample, files, '--name', 'down'), 'test-already-passes').detail,
    'node reported nothing',
  );
});

test.run();
