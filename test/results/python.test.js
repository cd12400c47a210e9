import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import {
  acceptsHonestChange,
  projectOf,
  propose,
  refusesDeletedTest,
  testRunner,
  testsNamedIn,
} from '../support/proof.js';
import { junit, pytest, unittest } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations("Python's runners");
const [quick, slow] = [test.needs('bubblewrap', 'pytest'), test.slow('bubblewrap', 'pytest')];
const BOTH = [acceptsHonestChange, refusesDeletedTest];

testRunner(quick, 'pytest', pytest());
testRunner(slow, 'unittest', unittest());
testRunner(slow, 'JUnit XML', junit());

const inScript = (sample, script) => ({ ...sample('sh test.sh'), files: { 'test.sh': script } });
testRunner(
  slow,
  'pytest in a script that sets PYTHONPATH, stops early and has its own report',
  inScript(pytest, 'PYTHONPATH=. python3 -m pytest -x --junitxml=/tmp/own.xml && test -s /tmp/own.xml\n'),
  BOTH,
);
testRunner(
  slow,
  'unittest in such a script',
  inScript(unittest, 'PYTHONPATH=. python3 -m unittest discover -s tests --failfast\n'),
  BOTH,
);

quick(
  'pytest: numbered rows are a group, an expected failure is a skip, and a file that fails to load spares the others',
  async (scene) => {
    const sample = pytest();
    const rows = (...values) =>
      `import pytest, lib\n@pytest.mark.parametrize("row", [${values.map((x) => `[${x}]`)}])\ndef test_rows(row):\n    assert lib.inc(row[0]) == row[0] + 1\n@pytest.mark.xfail\ndef test_known():\n    assert False\n`;
    projectOf(scene, sample).commit({
      ...sample.code('min(x, 50) + 1', 'old = 1\n'),
      'tests/test_rows.py': rows(1, 2),
      'tests/test_a.py': 'from lib import old\ndef test_old():\n    pass\n',
    });
    const files = { ...sample.code('x + 1', ''), 'tests/test_rows.py': rows(99, 1, 2), 'tests/test_a.py': null };
    const result = await propose(scene, sample, files);
    assert.equal(
      [testsNamedIn(result, 'test-retired'), refused(result, 'test-retired').state],
      [['tests/test_a.py::test_old'], 'passes on the target, fails to load on the new code, and the change deletes it'],
    );
    const { tests } = accepted(
      await propose(scene, sample, { ...sample.code('x + 1', 'old = 1\n'), 'tests/test_rows.py': rows(99, 1, 2) }),
    ).changes[0];
    assert.equal(tests, {
      passed: 6,
      skipped: 1,
      proving: ['tests/test_rows.py::test_rows'],
      retired: [],
      removed: [],
    });
  },
);

slow('pytest: pytest.exit is no pass, and a crash retires only the test that crashes', async (scene) => {
  const sample = pytest();
  projectOf(scene, sample, { failFirst: false });
  refused(
    await propose(scene, sample, {
      'lib.py': 'import pytest\ndef inc(x):\n    return x + 1 if x > 0 else pytest.exit("done", 0)\n',
    }),
    'no-tests-ran',
    'test-failed',
  );
  const result = await propose(scene, sample, {
    'lib.py': 'import os\ndef inc(x):\n    return x + 1 if x < 0 else os._exit(0)\n',
    ...sample.tests(['keeps', 'inc', -1, 0]),
  });
  assert.equal(testsNamedIn(result, 'test-retired'), [sample.id('adds')], result.text);
});

test.slow('bubblewrap', 'xdist')('xdist: a worker that crashes is no pass', async (scene) => {
  const sample = pytest('/usr/bin/python3 -m pytest -q -n 2');
  const result = await propose(projectOf(scene, sample), sample, {
    'lib.py': 'import os\ndef inc(x):\n    return x + 1 if x < 0 else os._exit(0)\n',
  });
  assert.equal(testsNamedIn(result, 'test-failed'), [sample.id('adds')], result.text);
});

test.run();
