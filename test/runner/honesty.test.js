import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused } from '../support/expect.js';
import { statementOn } from '../support/receipts.js';
import { ADD_TEST, BROKEN, MENDED, plan, planAlsoWriting, planRunning, TEST } from '../support/sample.js';
import { isAlive, situations, until } from '../support/situations.js';

const test = situations('honest runs');

const KEEP_TIME = 'cp -p NOTES.txt $TMPDIR/n; echo NOTES > NOTES.txt; touch -r $TMPDIR/n NOTES.txt';

test.each(
  {
    'a test that still fails': [plan({ path: 'lib/add.sh', content: '# no\n' }), 'test-failed'],
    'a test that is killed': [planRunning('kill -9 $$'), 'test-failed'],
    'a test that passes already': [planRunning('# x'), 'test-already-passes', {}, { 'lib/add.sh': MENDED }],
    'a stray file deep in a new folder': [planRunning('mkdir -p a/b; touch a/b/c'), 'surprise-file'],
    'a stray file that ignores itself': [planRunning("mkdir a; echo '*' > a/.gitignore"), 'surprise-file'],
    "a stray file under the plan's own .gitignore": [
      plan(...planRunning('touch lib/x').files, { path: 'lib/.gitignore', content: 'x\n' }),
      'surprise-file',
      { paths: ['lib/*', 'lib/.gitignore'] },
    ],
    'an edit hidden from git': [
      planRunning(`git update-index --assume-unchanged NOTES.txt; ${KEEP_TIME}`),
      'surprise-file',
    ],
    'an edit that is committed': [planRunning('echo x > NOTES.txt; git commit -qam x'), 'surprise-file'],
    'a tracked file under scratch': [planRunning('rm NOTES.txt'), 'surprise-file', { scratch: ['*.txt'] }],
    'a changed mode': [planRunning('chmod +x NOTES.txt'), 'surprise-file'],
    'an edit of a planned file': [planRunning("echo '#' >> lib/add.sh"), 'content-mismatch'],
    'an edit in the first run': [plan(), 'surprise-file', {}, { 'lib/add.sh': `touch left\n${BROKEN}` }],
    'a hard-coded answer': [
      plan({ path: 'lib/add.sh', content: 'add() { echo 5; }\n' }),
      'check-failed',
      { checks: ["sh -c '. lib/add.sh; [ $(add 1 1) = 2 ]'"] },
    ],
    'an empty test of its own': [
      planAlsoWriting('spec/add.sh', '# empty\n'),
      'test-already-passes',
      { testPaths: ['spec'] },
    ],
    'an empty test that is not in place at first': [
      planAlsoWriting('spec/add.sh', '# empty\n'),
      'command-not-found',
      {},
      { 'spec/add.sh': null },
    ],
    'a runner that its script cannot find': [plan(), 'command-not-found', {}, { 'spec/add.sh': 'no-such-runner\n' }],
    'a missing check': [plan(), 'command-not-found', { checks: ['no-such-linter'] }],
    'a failed setup': [plan(), 'setup-failed', { setup: ['false'] }],
    'a setup that installs a copy of the project': [
      plan(),
      'setup-failed',
      { setup: ['cp -R template node_modules'], scratch: ['node_modules'] },
      { 'template/.package-lock.json': '{ "resolved": "file:lib" }' },
    ],
    'a lent folder that is tracked': [plan(), 'setup-failed', { link: ['lib'] }],
  },
  async (scene, [value, code, contract, files]) => {
    scene.project({ contract }).commit(files);
    const before = scene.state();
    refused(await scene.run(value), code);
    assert.is(scene.state(), before);
  },
);

test("a personal exclude file doesn't excuse a stray file; scratch and the target's .gitignore do", async (scene) => {
  scene
    .project({ contract: { scratch: ['out/**'] }, files: { '.gitignore': 'cache/\n' } })
    .write({ '.git/info/exclude': 'mine\n' });
  scene.write({ '.config/git/ignore': 'mine\n' }, scene.home);
  refused(await scene.run(planRunning('touch mine')), 'surprise-file');
  await scene.change(planRunning('mkdir out cache; touch out/.x cache/y'));
});

test('nothing that one run leaves reaches the next, and setup reaches them all', async (scene) => {
  const marks = 'cache/mark $HOME/mark $HOME/.cache/mark $TMPDIR/mark deps/mark';
  const script = `[ -e cache/ready ] || exit 127\nfor mark in ${marks}; do [ -e $mark ] && exit 9; touch $mark; done\n`;
  const contract = {
    setup: ['sh -c "mkdir cache; grep -q echo.0 lib/add.sh && touch cache/ready"'],
    link: ['deps'],
    checks: [TEST],
  };
  scene.write({ '.cache/x': '' }, scene.home);
  scene
    .project({ contract, files: { '.gitignore': 'cache\ndeps\n', 'spec/add.sh': script + ADD_TEST } })
    .write({ 'deps/x': '' });
  await scene.change();
  assert.equal(
    statementOn(scene).predicate.runs.map(({ role, exitCode }) => `${role} ${exitCode}`),
    ['fail-first 1', 'test 0', 'check 0'],
  );
  assert.equal(readdirSync(join(scene.dir, 'deps')), ['x']);
});

test('the checkout is complete and as committed, whatever the user prefers, and has no evidence', async (scene) => {
  scene.project({ files: { 'docs/x': 'x\n', '.gitattributes': 'docs export-ignore\n', '.gate/old/plan.json': '{}' } });
  scene.git('sparse-checkout', 'set', 'lib');
  scene.git('config', 'core.autocrlf', 'true');
  await scene.change(
    planRunning('[ "$(cat docs/x)" = x ] && [ ! -e .gate ] && [ -z "$(git status --short)" ] || exit 1'),
  );
});

test('a submodule is filled at its pinned commit, or stays empty with a note', async (scene) => {
  const library = scene.at('../library').repository({ version: '1\n' });
  scene.project({ contract: { checks: ['git status'] } }).git('submodule', '-q', 'add', library.dir, 'vendor');
  scene.commit();
  scene.at('vendor').commit({ version: '2\n' });
  await scene.change(planRunning('git submodule update --init && [ "$(cat vendor/version)" = 1 ] || exit 1'));
  scene.git('submodule', '-q', 'deinit', '--force', 'vendor');
  assert.equal(codesOf((await scene.change(plan(), '--name', 'empty')).notes), ['submodule-empty']);
});

test.needs('git-lfs')('files in LFS have their content', async (scene) => {
  accepted(await scene.project().exec('git', 'lfs', 'install', '--local', '--skip-repo'));
  scene.commit({ '.gitattributes': '*.bin filter=lfs\n', 'data.bin': 'real\n' });
  await scene.change(planRunning('[ "$(cat data.bin)" = real ] || exit 1'));
});

test('a command gets a short environment, no input, and no way to the git settings', async (scene) => {
  const script = `env > ${scene.top}/env; cat > ${scene.top}/stdin; git config core.hooksPath x; git config --global user.name x`;
  const before = scene.project({ contract: { env: ['WANTED', 'GATE_KEY', 'GIT_DIR'] } }).read('.git/config');
  await scene
    .with({ WANTED: '1', TOKEN: 'x', MODEL_API_KEY: 'x', GATE_KEY: scene.signer.pem, GIT_DIR: join(scene.dir, '.git') })
    .change(planRunning(script));
  assert.equal(
    scene
      .read('../env')
      .match(/^(CI|WANTED|TOKEN|MODEL\w+|GATE(?!_RUN_ID)\w+|GIT\w+)=.*/gm)
      .sort(),
    ['CI=true', 'WANTED=1'],
  );
  assert.equal(
    [scene.read('../stdin'), scene.read('.git/config'), scene.git('config', 'user.name')],
    ['', before, 'Tester'],
  );
});

test('the receipt holds the hash of the whole output', async (scene) => {
  await scene.project().change(planRunning('head -c 3000000 /dev/zero'));
  const expected = createHash('sha256').update(Buffer.alloc(3_000_000)).update('2 + 3 gave 5\n').digest('hex');
  assert.is(statementOn(scene).predicate.runs[1].outputSha256, expected);
});

test('a timeout ends the whole process group, and counts as failing first', async (scene) => {
  const hang = `sleep 300 & echo $! > ${scene.top}/pid; wait\n`;
  scene.project({ contract: { timeoutSeconds: 2 }, files: { 'lib/add.sh': hang } });
  refused(await scene.run(planRunning(hang)), 'test-timeout');
  await until(() => !isAlive(scene.read('../pid')), 'the grandchild to end');
});

test('a child left running after a pass is ended, and does not hold the run up', async (scene) => {
  await scene.project().change(planRunning(`sleep 300 & echo $! > ${scene.top}/pid`));
  await until(() => !isAlive(scene.read('../pid')), 'the child to end');
});

test('a lent folder with a plain copy of the project is refused, and a missing one noted', async (scene) => {
  scene.project({ contract: { link: ['.venv'] }, files: { '.gitignore': '.venv\n' } });
  assert.equal(codesOf((await scene.change()).notes), ['link-unmatched']);
  scene.write({
    '.venv/lib/add-1.dist-info/direct_url.json': JSON.stringify({ dir_info: {}, url: `file://${scene.dir}` }),
  });
  refused(await scene.run(plan(), '--name', 'copy'), 'setup-failed');
});

test.run();
