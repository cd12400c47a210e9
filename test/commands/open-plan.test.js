import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { PLAN } from '../support/receipts.js';
import { BROKEN, MENDED, plan, TEST } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('start and attest');

test('start says where and what, and attest signs what is committed', async (scene) => {
  const started = await scene.project().exec('gate', 'start', 'Make add add', '--name', 'add', '--file', 'lib/add.sh');
  says(started, 'Change only: lib/add.sh', 'gate attest');
  const work = scene.at(/^Work in: (.*)$/m.exec(started.stdout)[1]);
  work.write({ 'lib/add.sh': MENDED });
  assert.equal(codesOf((await work.gate('attest')).json.notes), ['uncommitted-work']);
  refused(await work.gate('attest'), 'empty-change');
  work.commit();
  work.write({ 'lib/add.sh': 'unsaved\n' });
  const { commit } = accepted(await work.gate('attest'));
  assert.equal([work.git('rev-parse', 'HEAD'), work.git('status', '--short')], [commit, ' M lib/add.sh']);
  accepted(await scene.verify());
});

const LENDING = { contract: { link: ['deps', 'loose'] }, files: { '.gitignore': 'deps\n' } };
const START = ['start', 'Make add add', '--name', 'add', '--file', 'lib/add.sh'];

test("the worktree gets ignored dependencies that lead to its own code, and attest doesn't trust them", async (scene) => {
  scene.project(LENDING).write({ 'deps/x': '', 'loose/x': '' });
  symlinkSync(join(scene.dir, 'lib'), join(scene.dir, 'deps/own'));
  const { worktree, notes } = accepted(await scene.gate(...START));
  const work = scene.at(worktree);
  assert.equal(
    notes.map(({ code, path }) => `${code} ${path}`),
    ['hooks-inactive undefined', 'manual-step loose'],
  );
  assert.equal([work.has('loose'), work.git('status', '--short')], [false, '']);
  work.commit({ 'lib/add.sh': `[ -e deps/planted ] && exit 1\n${MENDED}`, 'deps/planted': '' });
  assert.is(work.read('deps/own/add.sh'), work.read('lib/add.sh'));
  accepted(await work.gate('attest'));
  accepted(await scene.gate('discard', 'add'));
});

test('a failed copy is noted and leaves no part behind, and Ctrl-C during it leaves nothing', async (scene) => {
  const before = scene.project(LENDING).write({ 'deps/x': '' }).state();
  const withCopy = (script) => {
    scene.write({ 'bin/cp': `#!/bin/sh\nmkdir "$3"; ${script}\n` }, scene.top, 0o755);
    return scene.with({ PATH: `${scene.top}/bin:${scene.env.PATH}` }).gate(...START);
  };
  refused(await withCopy('kill -INT $PPID; sleep 60'), 'interrupted');
  assert.is(scene.state(), before);
  const { worktree, notes } = accepted(await withCopy('echo No space left; exit 1'));
  assert.match(notes.at(-1).message, 'No space left');
  assert.not.ok(scene.at(worktree).has('deps'));
});

test('attest runs nothing for a branch that breaks a rule, and signs nothing for a failing test', async (scene) => {
  const work = await scene.project().start();
  const failing = work.commit({ 'lib/add.sh': `touch ${scene.top}/ran\n${BROKEN}` });
  work.commit({ stray: 'x' });
  refused(await work.gate('attest'), 'surprise-file');
  assert.not.ok(scene.has('../ran'));
  work.git('reset', '-q', '--hard', failing);
  refused(await work.gate('attest'), 'test-failed');
  assert.is(work.git('rev-parse', 'HEAD'), failing);
});

test('a file may become a folder only if both are planned, and a deletion is tested', async (scene) => {
  scene.project({ contract: { maxFiles: 4 }, files: { 'lib/old/x': 'x', 'lib/util': 'x' } });
  refused(await scene.gate('start', 'Make add add', '--file', 'lib/util/index'), 'plan-invalid');
  const work = await scene.start('lib/add.sh', 'lib/old/x', 'lib/util', 'lib/util/index');
  work
    .write({ 'lib/util': null })
    .commit({ 'lib/util/index': 'x', 'lib/add.sh': `[ -e lib/old ] && exit 1\n[ -d lib/util ] || exit 1\n${MENDED}` });
  refused(await work.gate('attest'), 'test-failed');
  work.commit({ 'lib/old': null });
  accepted(await work.gate('attest'));
});

test('an amendable plan grows in a commit of its own, and keeps its contract and its paths', async (scene) => {
  const work = await scene.project({ contract: { amendable: true } }).start();
  scene.editPolicy(({ contracts }, usual) => Object.assign(contracts, { other: usual }));
  const first = work.git('rev-parse', 'HEAD');
  const wider = plan({ path: 'lib/add.sh' }, { path: 'lib/b' });
  const after = (...commits) => {
    work.git('reset', '-q', '--hard', first);
    for (const files of commits) work.commit(files);
    return work.gate('attest');
  };
  const edits = { 'lib/add.sh': MENDED, 'lib/b': 'b' };
  const widen = { [PLAN]: JSON.stringify(wider) };
  refused(await after({ ...widen, ...edits }), 'plan-changed');
  refused(await after({ [PLAN]: null }, { ...widen, ...edits }), 'plan-changed');
  refused(await after(edits, widen), 'surprise-file');
  refused(await after({ [PLAN]: JSON.stringify({ ...wider, contract: 'other' }) }, edits), 'plan-changed');
  refused(await after(widen, edits, { [PLAN]: JSON.stringify(plan({ path: 'lib/add.sh' })) }), 'plan-changed');
  accepted(await after(widen, edits));
  assert.ok(codesOf(accepted(await scene.verify()).notes).includes('plan-amended'));
});

test('--here needs an agent branch with no plan and no work', async (scene) => {
  const here = () => scene.gate('start', 'Make add add', '--here', '--file', 'lib/add.sh');
  scene.project({ policy: { agentBranches: ['bot/**'] } });
  refused(await here(), 'usage');
  scene.git('switch', '-qc', 'bot/x');
  scene.commit({ 'lib/add.sh': MENDED });
  refused(await here(), 'plan-missing');
  scene.git('reset', '-q', '--soft', 'main');
  const { id } = accepted(await here());
  refused(await here(), 'several-plans');
  scene.commit();
  accepted(await scene.gate('attest'));
  scene.git('switch', '-q', 'main');
  assert.is(accepted(await scene.gate('discard', id)).branch, 'bot/x');
});

test('start checks the plan, and asks which test when there are several', async (scene) => {
  const start = (...flags) => scene.gate('start', 'Make add add', ...flags);
  const before = scene.project({ contract: { tests: [TEST, 'true'] } }).state();
  refused(await start('--file', 'lib/add.sh'), 'usage');
  refused(await start('--file', 'lib/add.sh', '--test', 'false'), 'test-forbidden');
  refused(await start('--file', '../x', '--test', TEST), 'path-escape');
  assert.is(scene.state(), before);
});

test.run();
