import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { plan } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('stacked changes and release branches');

const QUICK = { contract: { failFirst: false } };
const stack = (scene, name, base) =>
  scene.change(plan({ path: `lib/${name}`, content: name }), '--name', name, '--base', base);

test('a stacked change answers to its parent until that is gone', async (scene) => {
  await scene.project(QUICK).change();
  await scene.change(plan({ path: 'lib/b', content: 'b' }), '--name', 'next', '--base', 'agent/add');
  assert.is(accepted(await scene.gate('verify', 'agent/next')).target, 'agent/add');
  refused(await scene.gate('verify', 'agent/next', '--base', 'main'), 'several-plans');
  accepted(await scene.gate('merge', 'add'));
  accepted(await scene.gate('discard', 'add'));
  assert.is(accepted(await scene.gate('verify', 'agent/next')).target, 'main');
});

test('a stack lands from the bottom, on the target of its lowest change', async (scene) => {
  scene.project(QUICK).git('branch', 'release');
  await scene.change(plan(), '--base', 'release');
  await stack(scene, 'next', 'agent/add');
  await stack(scene, 'last', 'agent/next');
  const before = scene.state();
  assert.match(refused(await scene.gate('merge', 'next'), 'several-plans').hint, 'merge the changes below it first');
  assert.is(scene.state(), before);
  for (const id of ['add', 'next', 'last']) assert.is(accepted(await scene.gate('merge', id)).target, 'release');
});

test("the hint's commands land a stack by squashes", async (scene) => {
  await scene.project(QUICK).change();
  await stack(scene, 'next', 'agent/add');
  await stack(scene, 'last', 'agent/next');
  accepted(await scene.gate('merge', 'add', '--squash'));
  for (const id of ['next', 'last']) {
    const { hint } = refused(await scene.gate('merge', id), 'several-plans');
    accepted(await scene.exec('sh', '-c', /`(gate .*?)`/.exec(hint)[1]));
    assert.is(accepted(await scene.gate('merge', id, '--squash')).target, 'main');
  }
});

test('a discarded parent leaves its target to its child', async (scene) => {
  scene.project(QUICK).git('branch', 'release');
  await scene.change(plan(), '--base', 'release');
  await stack(scene, 'next', 'agent/add');
  accepted(await scene.gate('merge', 'add'));
  accepted(await scene.gate('discard', 'add'));
  assert.is(accepted(await scene.gate('verify', 'agent/next')).target, 'release');
});

test('a parent that was made on a tag lands on the usual target, even where every branch is an agent branch', async (scene) => {
  scene.project({ ...QUICK, policy: { agentBranches: ['**'] } }).git('tag', 'v1');
  await scene.change(plan(), '--base', 'v1');
  await stack(scene, 'next', 'agent/add');
  assert.is(accepted(await scene.gate('verify', 'agent/next')).target, 'agent/add');
  accepted(await scene.gate('merge', 'add', '--base', 'main'));
  assert.is(accepted(await scene.gate('merge', 'next')).target, 'main');
});

test('a parent of any name stops counting once it has landed, though its folder is gone', async (scene) => {
  await scene.project({ ...QUICK, policy: { agentBranches: ['agent/**', 'hosted/**'] } }).change();
  scene.git('branch', '-m', 'agent/add', 'hosted/parent');
  await stack(scene, 'next', 'hosted/parent');
  accepted(await scene.gate('merge', 'hosted/parent'));
  scene.commit({ '.gate': null });
  scene.git('rebase', '-q', 'main', 'agent/next');
  assert.is(accepted(await scene.gate('attest')).target, 'main');
});

test('two changes that name each other as their base still get a verdict', async (scene) => {
  await scene.project(QUICK).change();
  await stack(scene, 'next', 'agent/add');
  scene.git('config', 'branch.agent/add.gateBase', 'agent/next');
  assert.is(accepted(await scene.gate('verify', 'agent/next')).target, 'agent/add');
});

test('among several gate.base, a change keeps the one that it was made for', async (scene) => {
  scene.project().git('branch', 'release');
  for (const base of ['main', 'release']) scene.git('config', '--add', 'gate.base', base);
  await scene.change();
  scene.commit({ 'NOTES.txt': 'moved' });
  assert.is(accepted(await scene.gate('merge', 'add')).target, 'main');

  scene.git('switch', '-qc', 'agent/here');
  accepted(await scene.gate('start', 'Make add add', '--here', '--file', 'lib/add.sh'));
  assert.not.match(scene.git('config', '--list'), 'branch.agent/here');
});

test.run();
