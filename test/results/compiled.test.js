import * as assert from 'uvu/assert';
import { accepted } from '../support/expect.js';
import {
  acceptsHonestChange,
  projectOf,
  propose,
  refusesDeletedTest,
  testRunner,
  testsNamedIn,
} from '../support/proof.js';
import { cargo, ctest, go, gradle, maven } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('runners of compiled languages');
const BOTH = [acceptsHonestChange, refusesDeletedTest];

testRunner(test.needs('bubblewrap', 'cmake'), 'ctest', ctest());
testRunner(test.slow('go'), 'go', go());
testRunner(test.slow('bubblewrap', 'cargo'), 'cargo', cargo());
testRunner(test.slow('bubblewrap', 'maven'), 'maven', maven());
testRunner(test.slow('bubblewrap', 'gradle'), 'gradle', gradle());

const inScript = (sampleOf, script, contract) => {
  const sample = sampleOf('sh test.sh');
  return { ...sample, files: { ...sample.files, 'test.sh': script }, contract: { ...sample.contract, ...contract } };
};
testRunner(
  test.slow('go', 'bubblewrap'),
  'go in the sandbox, behind go vet and go list',
  inScript(go, 'go vet . && go test -failfast $(go list ./...)\n', { sandbox: 'required', env: ['CGO_ENABLED'] }),
  [refusesDeletedTest],
);
testRunner(
  test.slow('bubblewrap', 'cargo'),
  'cargo, quiet and with its output shown',
  inScript(cargo, 'cargo build -q --offline && cargo test -q --offline -- --nocapture\n'),
  BOTH,
);
testRunner(
  test.slow('bubblewrap', 'cmake'),
  'ctest through make, in parallel',
  inScript(ctest, 'cmake -S . -B build && make -C build test ARGS=-j2\n'),
  BOTH,
);

test.slow('go')('go: a panic or a build failure retires no bystander', async (scene) => {
  const sample = go();
  const other =
    'package lib\n\nimport "testing"\n\nfunc TestOther(t *testing.T) { t.Run("row", func(*testing.T) {}); t.Run("row", func(*testing.T) {}) }\n';
  sample.prepare(projectOf(scene, sample, { failFirst: false }));
  scene.commit({ 'other_test.go': other });
  const panics = await propose(scene, sample, {
    ...sample.code('(x + 1) * (x - 2) / (x - 2)', ''),
    ...sample.tests(['keeps', 'inc', -1, 0]),
  });
  assert.equal(testsNamedIn(panics, 'test-retired'), [sample.id('adds')], panics.text);
  const renamed = {
    'lib.go': 'package lib\n\nfunc next(x int) int { return x + 1 }\n',
    ...sample.tests(['adds', 'next', 2, 3], ['keeps', 'next', -1, 0]),
  };
  assert.equal(testsNamedIn(await propose(scene, sample, renamed), 'test-retired'), [
    sample.id('adds'),
    sample.id('keeps'),
  ]);
});

test.slow('bubblewrap', 'cargo')('cargo: a doctest may move, and an inline test may not go', async (scene) => {
  const sample = cargo();
  const documented = '/// ```\n/// assert_eq!(lib::inc(1), 2);\n/// ```\n';
  const inline = '#[test]\n#[should_panic]\nfn inline() { panic!() }\n';
  sample.prepare(projectOf(scene, sample, { failFirst: false }));
  scene.commit(sample.code('x + 1', inline + documented));
  assert.equal(testsNamedIn(await propose(scene, sample, sample.code('x + 1', documented)), 'test-retired'), [
    'lib::inline',
  ]);
  const { tests } = accepted(await propose(scene, sample, sample.code('x + 1', `\n\n${inline}${documented}`)))
    .changes[0];
  assert.equal(tests, { passed: 4, skipped: 0, proving: [], retired: [], removed: [] });
});

test.run();
