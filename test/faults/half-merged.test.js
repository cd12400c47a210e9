import * as assert from 'uvu/assert';
import { accepted, codesOf, refused } from '../support/expect.js';
import { MENDED, plan } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { situations, until } from '../support/situations.js';

const test = situations('a checkout whose update is cut short');

/** A signed change, and a filter that stops git at its last file for as long as `hold` is there. */
async function stalling(scene) {
  scene.project({ contract: { maxFiles: 9 }, files: { 'lib/b': 'old\n', 'lib/gone': 'old\n', 'lib/z': 'old\n' } });
  const written = ['lib/b', 'lib/new/file', 'lib/z'].map((path) => ({ path, content: 'new\n' }));
  await scene.change(plan(...plan().files, ...written, { path: 'lib/gone', delete: true }));
  scene.write({ '.git/info/attributes': 'lib/z filter=slow\n', '../hold': '' });
  scene.git('config', 'filter.slow.smudge', `if rm ${scene.top}/hold 2>/dev/null; then sleep 600; fi; cat`);
  scene.write({ 'NOTES.txt': 'mine\n' });
  const before = scene.state();
  const { child, ended } = scene.launch('gate', ['merge', 'agent/add', '--json'], { detached: true });
  await until(() => !scene.has('../hold'), 'git to reach the last file');
  assert.is(scene.read('lib/add.sh'), MENDED);
  return { before, child, ended, stop: (signal) => process.kill(-child.pid, signal) && ended };
}

test('Ctrl-C undoes it', async (scene) => {
  const { before, stop } = await stalling(scene);
  refused(withJson(await stop('SIGINT')), 'interrupted');
  assert.is(scene.state(), before);
});

test('more Ctrl-C does not stop the undoing', async (scene) => {
  const { before, child, ended } = await stalling(scene);
  const timer = setInterval(() => process.kill(-child.pid, 'SIGINT'), 40);
  child.on('exit', () => clearInterval(timer));
  assert.equal(codesOf(withJson(await ended).json.findings), ['interrupted']);
  assert.is(scene.state(), before);
});

test('after kill -9 the next merge goes on', async (scene) => {
  await (await stalling(scene)).stop('SIGKILL');
  assert.ok(scene.has('.git/index.lock'));
  accepted(await scene.gate('merge', 'agent/add'));
  assert.is(scene.git('status', '--short'), ' M NOTES.txt');
});

test("after kill -9 a person's edit of a half-merged file is kept", async (scene) => {
  await (await stalling(scene)).stop('SIGKILL');
  refused(await scene.write({ 'lib/b': 'new\nand mine\n' }).gate('merge', 'agent/add'), 'checkout-busy');
  assert.equal([scene.git('status', '--short'), scene.read('lib/b')], [' M NOTES.txt\n M lib/b', 'new\nand mine\n']);
});

test('what a person stages afterwards is kept, and so is the lock of a git that is at work', async (scene) => {
  await (await stalling(scene)).stop('SIGKILL');
  scene.write({ '.git/index.lock': null, 'lib/b': 'staged\n' }).git('add', 'lib/b');
  refused(await scene.write({ 'lib/b': 'edited\n' }).gate('merge', 'agent/add'), 'checkout-busy');
  assert.is(scene.git('status', '--short'), ' M NOTES.txt\nMM lib/b');
  assert.match(
    refused(await scene.write({ '.git/index.lock': '' }).gate('merge', 'agent/add'), 'checkout-busy').message,
    'another git',
  );
  assert.ok(scene.has('.git/index.lock'));
});

test.needs('bubblewrap')('a full disk undoes it, and is named', async (scene) => {
  scene.project({ contract: { maxContentLength: 200_000 } });
  await scene.change(plan(...plan().files, { path: 'lib/large', content: 'x'.repeat(150_000) }));
  const script = 'git checkout -q lib; gate merge agent/add --json; code=$?; git status --short >&2; exit $code';
  const result = withJson(
    await scene.exec(
      'bwrap',
      '--dev-bind',
      '/',
      '/',
      '--size',
      '65536',
      '--tmpfs',
      `${scene.dir}/lib`,
      'sh',
      '-c',
      script,
    ),
  );
  assert.match(refused(result, 'io-failed').message, /full disk. It is as it was/);
  assert.is(result.stderr, '');
});

test.run();
