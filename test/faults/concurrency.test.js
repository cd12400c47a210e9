import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { useModel } from '../support/model-server.js';
import { RECEIPT } from '../support/receipts.js';
import { plan, planRunning } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { isAlive, situations, until } from '../support/situations.js';

const test = situations('several runs, and a hostile machine');

async function hangingRun(scene, name) {
  const value = planRunning(
    `echo $$ > ${scene.top}/${name}.new; mv ${scene.top}/${name}.new ${scene.top}/${name}; until [ -e ${scene.top}/go ] || [ ! -e ${scene.top} ]; do sleep 0.1; done`,
  );
  const running = scene.launch('gate', ['run', '--plan', scene.input(value), '--name', name, '--json']);
  await until(() => scene.has(`../${name}`), 'the test to start');
  return { ...running, testPid: scene.read(`../${name}`) };
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`${signal} during the test ends it and leaves nothing`, async (scene) => {
    const before = scene.project().state();
    const { child, ended, testPid } = await hangingRun(scene, 'stopped');
    child.kill(signal);
    refused(withJson(await ended), 'interrupted');
    assert.equal([scene.state(), isAlive(testPid)], [before, false]);
  });
}

test('Ctrl-C ends the wait for a model', async (scene) => {
  const requests = await useModel(scene.project(), () => undefined);
  const { child, ended } = scene.launch('gate', ['run', 'Make add add', '--json']);
  await until(() => requests.length > 0, 'the request');
  child.kill('SIGINT');
  refused(withJson(await ended), 'interrupted');
});

test('tidying up after kill -9 spares a kept worktree and a run that is still going', async (scene) => {
  const { worktree } = await scene.project().change(plan(), '--name', 'kept', '--keep');
  const [killed, going] = [await hangingRun(scene, 'killed'), await hangingRun(scene, 'going')];
  killed.child.kill('SIGKILL');
  await killed.ended;
  await scene.change();
  assert.equal([readdirSync(scene.env.TMPDIR).length, isAlive(going.testPid), existsSync(worktree)], [1, true, true]);
  // Without /proc, a later process can't be told from the one that was left.
  if (existsSync('/proc/self')) assert.not.ok(isAlive(killed.testPid));
  scene.write({ go: '' }, scene.top);
  accepted(withJson(await going.ended));
});

test('thirty-two runs at once all end rightly, and one name has one winner', async (scene) => {
  scene.project({ contract: { failFirst: false } });
  const names = Array.from({ length: 32 }, (_, index) => (index < 8 ? 'same' : `own-${index}`));
  const results = await Promise.all(
    names.map((name, index) => scene.run(plan(), '--name', name, ...(index % 2 ? ['--keep', '--base', 'main'] : []))),
  );
  const [winner, ...losers] = results.slice(0, 8).sort((a, b) => a.exit - b.exit);
  for (const result of [winner, ...results.slice(8)])
    assert.is(scene.git('rev-parse', accepted(result).branch), result.json.commit);
  for (const result of losers) refused(result, 'name-taken');
  assert.equal(
    [scene.git('worktree', 'list').split('\n').length, readdirSync(scene.env.TMPDIR)],
    [13 + Number('worktree' in winner.json), []],
  );
});

test('a missing git, temporary folder or object is exit 2 with the cause', async (scene) => {
  await scene.project().change();
  assert.match(refused(await scene.with({ PATH: '/nowhere' }).verify(), 'git-failed').message, 'not on PATH');
  assert.match(
    refused(await scene.with({ TMPDIR: '/nowhere' }).run(plan(), '--name', 'b'), 'io-failed').message,
    '/nowhere',
  );
  for (const object of [
    `agent/add:${RECEIPT}`,
    'agent/add:lib/add.sh',
    'agent/add:lib',
    'main:.gaterc.json',
    'agent/add',
  ]) {
    const id = scene.git('rev-parse', object);
    const file = join(scene.dir, '.git/objects', id.slice(0, 2), id.slice(2));
    renameSync(file, join(scene.top, 'object'));
    assert.match(refused(await scene.verify(), 'git-failed').message, id);
    renameSync(join(scene.top, 'object'), file);
  }
});

test.needs('bubblewrap')('a full disk and a read-only repository are exit 2 with the cause', async (scene) => {
  const before = scene.project({ files: { big: 'x'.repeat(300_000) } }).state();
  const runUnder = async (...mounts) =>
    withJson(
      await scene.exec(
        'bwrap',
        '--dev-bind',
        '/',
        '/',
        ...mounts,
        'gate',
        'run',
        '--plan',
        scene.input(plan()),
        '--json',
      ),
    );
  for (const [size, code] of [
    [100_000, 'git-failed'],
    [500_000, 'io-failed'],
  ]) {
    const { message } = refused(await runUnder('--size', `${size}`, '--tmpfs', scene.env.TMPDIR), code);
    assert.match(message, /no space|unable to write/i, message);
  }

  assert.match(refused(await runUnder('--ro-bind', scene.dir, scene.dir), 'git-failed').message, 'Read-only');
  assert.is(scene.state(), before);
});

test.run();
