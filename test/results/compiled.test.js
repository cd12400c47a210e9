import { execFileSync } from 'node:child_process';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { projectOf, propose, refusesDeletedTest, testRunner, testsNamedIn } from '../support/proof.js';
import { cargo, ctest, go, gradle, maven } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('runners of compiled languages');

testRunner(test.needs('bubblewrap', 'cmake'), 'ctest', ctest());
testRunner(test.slow('go'), 'go', go());
testRunner(test.slow('bubblewrap', 'cargo'), 'cargo', cargo());
testRunner(test.slow('bubblewrap', 'maven'), 'maven', maven());
testRunner(test.slow('bubblewrap', 'gradle'), 'gradle', gradle());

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

test.slow('go')('go: a run with -test.run is a run like any other', async (scene) => {
  const sample = go('sh -c "go test -run=Moody ./... && go test -test.run=. ./..."');
  projectOf(scene, sample, { knownFailures: 'note', failFirst: false }).commit(
    sample.file(sample.test('moody', ''), 'moody'),
  );
  refused(await propose(scene, sample, sample.code('x + 7', '')), 'test-failed');
  accepted(await propose(scene, sample, sample.code('1 + x', '')));
});

test.slow(
  'bubblewrap',
  'go',
  'registry',
)('go: behind `go tool gotestsum`, in the sandbox', async (scene) => {
  const sample = { ...go('go tool gotestsum --rerun-fails=1 --packages ./...'), contract: {} };
  projectOf(scene, sample);
  Object.assign(scene.env, {
    CGO_ENABLED: '0',
    GOMODCACHE: execFileSync('go', ['env', 'GOMODCACHE']).toString().trim(),
  });
  execFileSync('go', ['get', '-tool', 'gotest.tools/gotestsum@v1.13.0'], { cwd: scene.dir, stdio: 'pipe' });
  scene.commit();
  await refusesDeletedTest(scene, sample);
  scene.commit(
    sample.file(sample.test('moody', 'if os.Mkdir("/tmp/tried", 0o700) == nil { t.Fatal("first try") }'), 'moody'),
  );
  const honest = {
    ...sample.code('x + 1', sample.twice),
    ...sample.file(sample.test('doubles', sample.check('twice', 2, 4)), 'new'),
  };
  assert.equal(accepted(await propose(scene, sample, honest)).changes[0].tests.flaky, [sample.id('moody')]);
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

test.slow('bubblewrap', 'gradle')(
  "gradle: a run starts from the target's classes, and its tests still run",
  async (scene) => {
    const sample = gradle();
    const checks = ['sh -c "gradle --offline --no-daemon test --console=plain | grep -c FROM-CACHE | grep -x 2"'];
    projectOf(scene, sample, { failFirst: false, checks });
    assert.is(accepted(await propose(scene, sample, { 'NOTES.txt': 'more' })).changes[0].tests.passed, 2);
  },
);

test.run();
