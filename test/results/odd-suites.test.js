// Suites that only one runner allows.
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { projectOf, propose, testsNamedIn } from '../support/proof.js';
import { node as nodeTest, pytest, unittest } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('odd suites');
const REFACTOR = { failFirst: false };
const node = nodeTest();

test.needs('bubblewrap')('a script that ends with its own exit code is a test', async (scene) => {
  const script = { 'test/script.js': "process.exit(require('../src/lib.js').inc(7) === 8 ? 0 : 1);\n" };
  projectOf(scene, node, REFACTOR).commit(script);
  const result = await propose(scene, node, { ...node.code('x === 7 ? 0 : x + 1', ''), 'test/script.js': null });
  assert.equal(testsNamedIn(result, 'test-retired'), ['test/script.js']);
});

test.slow('bubblewrap')('of tests that run side by side, none is blamed for an exit', async (scene) => {
  projectOf(scene, node).commit(node.code('x === 7 ? process.exit(1) : x + 1', ''));
  const wait = (ms) => `await new Promise((done) => setTimeout(done, ${ms}));`;
  const suite = `require('node:test').describe('both', { concurrency: true }, () => {
    test('real', async () => { ${wait(20)} lib.inc(7); });
    test('idle', async () => { ${wait(300)} });
  });`;
  const result = await propose(scene, node, { ...node.code('x + 1', ''), ...node.file(suite, 'both') });
  assert.equal(accepted(result).changes[0].tests.proving, ['test/both.test.js']);
});

const withPytest = test.needs('bubblewrap', 'pytest');

withPytest("quarantine does not excuse a plugin's verdict on the session", async (scene) => {
  const sample = pytest();
  const conftest = 'def pytest_sessionfinish(session):\n    session.exitstatus = 1\n';
  projectOf(scene, sample, { ...REFACTOR, quarantine: ['*flaky*'] });
  refused(await propose(scene, sample, { 'conftest.py': conftest }), 'test-failed');
});

for (const sample of [pytest(), unittest()]) {
  const derived = 'import unittest\nfrom shared import Shared\nclass TestAll(Shared, unittest.TestCase): pass\n';
  const files = { [Object.keys(sample.file('', 'all'))[0]]: derived };
  const shared = (body) => ({ 'shared.py': `from thing import *\nclass Shared:\n    def test_it(self):\n${body}\n` });

  withPytest(`${sample.results}: an inherited test is guarded where it is written`, async (scene) => {
    const state = (size) => ({ 'thing.py': `SIZE = ${size}\n`, ...shared(`        assert SIZE == ${size}`) });
    projectOf(scene, sample, REFACTOR).commit({ ...files, ...state(1) });
    refused(await propose(scene, sample, state(22)), 'test-retired');
  });

  withPytest(`${sample.results}: how an object prints does not name a subtest`, async (scene) => {
    const thing = (body) => ({ 'thing.py': `class Thing:\n    ${body}\n` });
    const subtest = shared('        with self.subTest(thing=Thing()): pass');
    projectOf(scene, sample, REFACTOR).commit({ ...files, ...subtest, ...thing('pass') });
    accepted(await propose(scene, sample, thing('def __repr__(self): return "Thing()"')));
  });
}

test.run();
