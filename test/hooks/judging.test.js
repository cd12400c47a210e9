import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, blocked, says } from '../support/expect.js';
import { PLAN } from '../support/receipts.js';
import { MENDED, plan } from '../support/sample.js';
import { PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('what the hooks judge');

async function hooked(scene, options) {
  accepted(await scene.project(options).withRemote().gate('install'));
  return scene;
}

const agentAtWork = async (scene, options, ...paths) => (await hooked(scene, options)).start(...paths);
const commit = (scene, ...args) => scene.exec('git', 'commit', '-qm', 'Work', ...args);
const push = (scene, ...refs) => scene.exec('git', 'push', '-q', 'origin', ...refs);

test('an agent commits, is told to attest, and pushes, in a SHA-256 repository', async (scene) => {
  const work = await agentAtWork(scene, { init: ['--object-format=sha256'] });
  accepted(await commit(work.write({ 'lib/add.sh': MENDED }), '-a'));
  blocked(await push(work, 'HEAD'), 'receipt-missing', 'gate attest');
  accepted(await work.gate('attest'));
  accepted(await push(work, 'HEAD'));
  accepted(await push(work, ':agent/add'));
});

test('pre-commit judges what would be committed, and its hint undoes the slip', async (scene) => {
  const work = await agentAtWork(scene, {}, 'lib/[a].sh', 'lib/añadir 加.sh');
  const slips = {
    'NOTES.txt   changed\n': () => [work.write({ 'NOTES.txt': 'x' }), '-a'],
    'spec/add.sh   changed\n': () => [work.write({ 'spec/add.sh': 'x' }), 'spec/add.sh'],
    'lib/add.sh   deleted\n': () => [work.git('mv', 'lib/add.sh', 'lib/[a].sh') || work],
    'lib/a.sh   added\n': () => [work.write({ 'lib/a.sh': 'x' }).git('add', '.') || work],
    'lib/add.sh   changed\n': () => [work.git('update-index', '--chmod=+x', 'lib/add.sh') || work],
  };
  for (const [line, slip] of Object.entries(slips)) {
    const result = await commit(...slip());
    blocked(result, 'surprise-file', line);
    accepted(await work.at('lib').exec('sh', '-c', /`(git restore --source.*?)`/.exec(result.text)[1]));
    accepted(await work.gate('hook', 'pre-commit'));
  }
  work.write({ 'lib/añadir 加.sh': 'x' }).git('add', '.');
  accepted(await commit(work));
});

test('both hooks read git status, allow scratch, and change nothing', async (scene) => {
  await (await hooked(scene, { contract: { scratch: ['tmp'] } })).change();
  scene.git('switch', '-q', 'agent/add');
  scene.write({ 'tmp/x': 'x', 'deep/stray': 'x' }).git('config', 'status.showUntrackedFiles', 'no');
  const index = readFileSync(join(scene.dir, '.git/index'));
  blocked(await scene.exec('git', 'hook', 'run', 'pre-commit'), 'surprise-file', 'deep/stray   untracked');
  blocked(await push(scene, 'agent/add'), 'surprise-file', 'deep/stray   untracked');
  assert.equal(readFileSync(join(scene.dir, '.git/index')), index);
  accepted(await push(scene.write({ deep: null }), 'agent/add'));
});

test("a personal ignore list hides no file from the hooks, and the project's own does", async (scene) => {
  const work = await agentAtWork(scene, { files: { '.gitignore': 'cache\n' } });
  scene.write({ '.git/info/exclude': 'local\n' }).write({ '.config/git/ignore': 'global\n' }, scene.home);
  work.commit({ 'lib/add.sh': MENDED });
  accepted(await work.gate('attest'));
  work.write({ local: 'x', global: 'x', cache: 'x' });
  for (const result of [await commit(work, '--allow-empty'), await push(work, 'HEAD')]) {
    blocked(result, 'surprise-file');
    assert.equal(result.text.match(/\w+(?= +untracked)/g), ['global', 'local']);
  }
});

test('a slip can be amended away, be it a file or the plan', async (scene) => {
  const work = await agentAtWork(scene);
  const wider = { [PLAN]: JSON.stringify(plan({ path: 'lib/add.sh' }, { path: 'lib/b' })) };
  blocked(await commit(work.write(wider), '-a'), 'plan-changed');
  work.commit({ 'lib/add.sh': MENDED, stray: 'x' });
  work.git('restore', '--source=HEAD~', '--staged', '--worktree', 'stray', PLAN);
  accepted(await commit(work, '--amend'));
  accepted(await work.gate('attest'));
});

test("during a merge the target's files are not the agent's, but a stowaway is", async (scene) => {
  const work = await agentAtWork(scene);
  scene.commit({ theirs: 'x' });
  work.git('merge', '-q', '--no-commit', 'main');
  blocked(await commit(work.write({ theirs: 'edited' }), '-a'), 'surprise-file', 'theirs');
  accepted(await commit(work.write({ theirs: 'x' }), '-a'));
});

test('a hostile commit is called so in words', async (scene) => {
  const work = await agentAtWork(scene, {}, 'lib/link');
  symlinkSync('/etc', join(work.dir, 'lib/link'));
  work.git('add', '.');
  blocked(await commit(work), 'path-escape', 'hostile');
});

test('pre-push judges every ref, by source or destination, and through a tag', async (scene) => {
  await (await hooked(scene)).change();
  await scene.onBranch('mine', () => scene.commit({ anything: 'x' }));
  blocked(await push(scene, 'agent/add', 'mine:agent/other'), 'plan-missing');
  await scene.onBranch('agent/add', () => scene.commit({ stray: 'x' }));
  blocked(await push(scene, 'agent/add:harmless'), 'surprise-file');
  accepted(await push(scene, 'agent/add~1:refs/heads/agent/add'));
  await scene.onBranch('squashed', () => scene.git('merge', '-q', '--squash', 'agent/add') && scene.commit());
  scene.git('tag', '-am', 'v1', 'v1', 'squashed');
  blocked(await push(scene, 'v1'), 'surprise-file');
  scene.git('merge', '-q', 'agent/add');
  blocked(await push(scene, 'agent/add:main'), 'surprise-file');
});

test('people commit, tag, force-push and sync a fork as before', async (scene) => {
  (await hooked(scene, { contract: { paths: ['spec/**'] } })).git('clone', '-q', '--bare', '.', '../fork.git');
  scene.editPolicy((_, contract) => contract.paths.push('lib/**'));
  await scene.change();
  accepted(await scene.gate('merge', 'add'));
  blocked(await push(scene, 'main'), 'path-forbidden', 'push that commit alone first');
  accepted(await push(scene, 'main~1:main'));
  accepted(await push(scene, 'main'));
  accepted(await scene.exec('git', 'push', '../fork.git', 'main'));
  scene.git('switch', '-qc', 'mine');
  assert.is((await commit(scene.write({ 'NOTES.txt': 'x', stray: 'x' }), '-a')).text, '');
  scene.git('tag', 'blob', 'HEAD:NOTES.txt');
  accepted(await push(scene, 'mine', 'blob'));
  accepted(await commit(scene, '--amend', '-m', 'Again'));
  accepted(await push(scene, '+mine'));
});

test('a broken policy blocks agents and only warns people', async (scene) => {
  const work = await agentAtWork(scene);
  scene.commit({ '.gaterc.json': '{' });
  blocked(await commit(work, '--allow-empty'), 'policy-invalid');
  const warned = await commit(scene, '--allow-empty');
  accepted(warned);
  says(warned, 'Note: .gaterc.json on main');
});

test('pre-receive needs no hook on the client, and finds the nearest release branch', async (scene) => {
  scene.project().git('branch', 'release');
  await scene.onBranch('release', () => scene.commit({ 'release.txt': 'x' }));
  const server = scene.withRemote().at(scene.remote);
  cpSync(join(PROJECT, 'hooks/pre-receive'), join(scene.remote, 'hooks/pre-receive'));
  await scene.change(plan(), '--base', 'release');
  blocked(await push(scene, 'agent/add'), 'surprise-file', 'release.txt');
  for (const base of ['main', 'release']) server.git('config', '--add', 'gate.base', base);
  accepted(await push(scene, 'agent/add'));
  await scene.onBranch('release', () => scene.commit({ 'release.txt': 'y' }));
  scene.git('switch', '-q', 'agent/add');
  scene.git('merge', '-q', '--no-edit', 'release');
  accepted(await push(scene, 'release'));
  blocked(await push(scene, 'agent/add'), 'receipt-stale');
  accepted(await scene.gate('attest'));
  accepted(await push(scene, 'agent/add', 'agent/add:release'));
});

test('pre-commit starts three gits, once it has met the target', async (scene) => {
  const checkout = await scene.project().withRemote().start();
  accepted(await scene.gate('install'));
  scene.commit({ 'NOTES.txt': 'moved' });
  const started = async (files) => {
    checkout.commit(files);
    const result = await checkout.with({ GATE_DEBUG: '1' }).exec('git', 'commit', '--allow-empty', '-qm', 'More');
    accepted(result);
    return result.stderr
      .match(/(?<=git )[\w-]+/g)
      .filter((name) => name !== 'cat-file')
      .sort();
  };
  assert.ok((await started({ 'lib/add.sh': '1' })).includes('merge-base'));
  assert.equal(await started({ 'lib/add.sh': '2' }), ['config', 'status']);
});

test('pre-commit sees what earlier commits did to files, folders, modes and links', async (scene) => {
  const checkout = await scene.project({ files: { 'a/b/c': '', d: '', e: '', 'é f': '' } }).start();
  accepted(await checkout.exec('sh', '-c', 'rm -r a d "é f"; touch a; mkdir d; ln -s e d/link; chmod +x e'));
  checkout.commit();
  const pathsOf = ({ json }) => json.findings.map(({ path, state }) => `${path} ${state}`).sort();
  const expected = pathsOf(await checkout.gate('attest'));
  assert.is(expected.length, 6);
  assert.equal(pathsOf(await checkout.gate('hook', 'pre-commit')), expected);
});

test.run();
