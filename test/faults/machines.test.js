import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { ADD_TEST, MENDED, planRunning } from '../support/sample.js';
import { GATE, PROJECT, withJson } from '../support/scene.js';
import { isAlive, situations } from '../support/situations.js';

const test = situations('the machines that people have');
const which = (program) =>
  execFileSync('sh', ['-c', `readlink -f "$(command -v ${program})"`], { encoding: 'utf8' }).trim();
const finish = async (work) => accepted(await work.write({ 'lib/add.sh': MENDED }).gate('attest', '--commit'));

for (const order of ['before', 'after']) {
  test.needs('git-lfs')(
    `husky that gate has brought keeps a teammate's hooks, with LFS installed ${order} it`,
    async (scene) => {
      scene.project({ files: { 'package.json': '{}', '.gitattributes': '*.bin filter=lfs -text\n' } });
      accepted(await scene.gate('install'));
      scene.commit();
      scene.withRemote().git('clone', '-q', scene.remote, '../mate');
      const mate = scene.at('../mate').with({ PATH: `${PROJECT}/node_modules/.bin:${scene.env.PATH}` });
      mate.write({ '.git/hooks/commit-msg': '#!/bin/sh\necho Kept >> "$1"\n' }, mate.dir, 0o755);
      const steps = [
        ['git', 'lfs', 'install'],
        ['sh', '-c', JSON.parse(mate.read('package.json')).scripts.prepare],
      ];
      for (const step of order === 'before' ? steps : steps.toReversed()) await mate.exec(...step);
      accepted(
        await mate
          .write({ 'a.bin': 'large' })
          .exec('sh', '-c', 'git add a.bin && git commit -m Large && git push origin HEAD:large'),
      );
      assert.match(mate.git('log', '-1', '--format=%B'), 'Kept');
      assert.is(readdirSync(join(scene.remote, 'lfs/objects')).length, 1);
    },
  );
}

test.needs('git-crypt')('a new worktree is unlocked if the main checkout is', async (scene) => {
  await scene.project().exec('git-crypt', 'init');
  scene.commit({ '.gitattributes': 'secret filter=git-crypt diff=git-crypt\n', secret: 'plain\n' });
  const work = await scene.start();
  assert.is(work.read('secret'), 'plain\n');
  await finish(work);
  accepted(await scene.gate('discard', 'add'));
  assert.ok(scene.has('.git/git-crypt/keys/default'));
});

test.needs('recent-git')("hooks that git's settings name do not run in the gate's own checkouts", async (scene) => {
  scene.project().program('git', `exec ${which('recent-git')} "$@"`);
  scene.git('config', 'hook.mine.command', `echo >> ${scene.top}/ran`);
  for (const event of ['post-checkout', 'post-index-change', 'post-merge'])
    scene.git('config', '--add', 'hook.mine.event', event);
  accepted(await scene.run(undefined, '--keep'));
  accepted(await scene.gate('merge', 'agent/add'));
  assert.not.ok(scene.has('../ran'));
  await scene.exec('git', 'switch', '-c', 'other');
  assert.ok(scene.has('../ran'));
});

test('a new worktree has the submodules that the main checkout has, and names the others', async (scene) => {
  const library = scene.at('../library').repository({ version: '1\n' });
  scene.project();
  for (const name of ['vendor', 'absent']) scene.git('submodule', '-q', 'add', library.dir, name);
  scene.commit();
  scene.git('submodule', '-q', 'deinit', 'absent');
  const { worktree, notes } = accepted(
    await scene.gate('start', 'Make add add', '--name', 'add', '--file', 'lib/add.sh'),
  );
  assert.equal(
    notes.filter(({ code }) => code === 'submodule-empty').map(({ path }) => path),
    ['absent'],
  );
  assert.equal([scene.at(worktree).read('vendor/version'), scene.at(worktree).git('status', '--short')], ['1\n', '']);
  accepted(await scene.gate('discard', 'add'));
});

test("a sandbox's empty read-only files block no commit, and an empty file of the agent's does", async (scene) => {
  accepted(await scene.project().gate('install'));
  const work = await scene.start();
  work.write({ '.bashrc': '', HEAD: '' }, work.dir, 0o444).write({ 'lib/add.sh': MENDED });
  accepted(await work.exec('git', 'commit', '-am', 'Mend'));
  assert.is(refused(await work.write({ own: '' }).gate('hook', 'pre-commit'), 'surprise-file').path, 'own');
});

test('after the repository is renamed, every hint is the repair, and the repair is enough', async (scene) => {
  accepted(await scene.project().gate('install'));
  const work = await scene.start();
  renameSync(scene.dir, join(scene.top, 'renamed'));
  const main = scene.at('../renamed');
  assert.match(refused(await work.gate('attest'), 'git-failed').hint, 'git worktree repair');
  for (const args of [['doctor'], ['discard', 'add']])
    assert.match(refused(await main.gate(...args), 'checkout-busy').hint, 'git worktree repair');
  says(await main.gate('install'), 'git worktree repair');
  main.git('worktree', 'repair');
  await finish(work);
  accepted(await main.gate('doctor'));
  accepted(await main.gate('discard', 'add'));
});

test.each(
  {
    'a worktree that is moved by hand can be signed': async (scene, work) => {
      renameSync(work.dir, join(scene.top, 'moved'));
      await finish(scene.at('../moved'));
      assert.is(scene.at('../moved').git('status', '--short'), '');
    },
    'a worktree that is deleted by hand comes back': async (scene, work) => {
      rmSync(work.dir, { recursive: true });
      accepted(
        await scene.exec('gate', 'work', '--continue', 'add', '--', 'sh', '-c', `printf %s '${MENDED}' > lib/add.sh`),
      );
    },
    'a worktree that git has forgotten can be discarded': async (scene, work) => {
      scene.write({ '.git/worktrees': null }).git('branch', '-D', 'agent/add');
      assert.match(refused(await work.gate('attest'), 'git-failed').hint, 'Copy your edits');
      refused(await scene.gate('discard', 'add'), 'checkout-busy');
      accepted(await scene.gate('discard', 'add', '--force'));
      await scene.start();
    },
    'a worktree without its .git can be discarded': async (scene, work) => {
      work.write({ '.git': null });
      refused(await scene.gate('discard', 'add'), 'checkout-busy');
      accepted(await scene.gate('discard', 'add', '--force'));
      await scene.start();
    },
  },
  async (scene, mishandle) => mishandle(scene, await scene.project().start()),
);

test('a stale origin/HEAD is named, with the remedy', async (scene) => {
  scene.project().withRemote().git('update-ref', 'refs/remotes/origin/master', 'main');
  scene.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/master');
  says(
    await scene.exec('gate', 'start', 'Make add add', '--file', 'lib/add.sh'),
    'from origin/master',
    'git remote set-head origin --auto',
  );
});

test.needs('node12')('with only Node 12 on PATH, the hooks find the Node that installed them', async (scene) => {
  accepted(await scene.project().gate('install'));
  const work = await scene.start();
  rmSync(join(scene.top, 'bin/gate'));
  symlinkSync(which('node12'), join(scene.top, 'bin/node'));
  accepted(await scene.exec('git', 'commit', '--allow-empty', '-m', 'Mine'));
  says(await work.write({ stray: 'x' }).exec('git', 'commit', '--allow-empty', '-m', 'Stray'), '[surprise-file]');
});

// Git's own switch for its tests, since only root could give the files away.
test("a repository of another user's works when the environment says that it is safe", async (scene) => {
  const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'safe.directory', GIT_CONFIG_VALUE_0: scene.dir };
  scene.project().program('git', `GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec ${which('git')} "$@"`);
  refused(await scene.gate('list'), 'git-failed');
  const trusting = scene.with(env);
  accepted(await trusting.run(undefined, '--keep'));
  accepted(await trusting.gate('merge', 'agent/add'));
  accepted(await trusting.gate('discard', 'add'));
  await trusting
    .with({ GIT_CONFIG_VALUE_0: '*' })
    .gate('start', 'Make add more', '--file', 'lib/add.sh')
    .then(accepted);
});

test("gate start works in a shell that blanks git's hooks, as Gemini CLI's do", async (scene) => {
  await scene
    .project()
    .with({ GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.hooksPath', GIT_CONFIG_VALUE_0: '' })
    .start()
    .then(finish);
});

test.needs('bubblewrap')(
  'a folder in the home that a passed variable names can be read, but not the home itself',
  async (scene) => {
    scene
      .project({ contract: { sandbox: 'required', env: ['BROWSERS', 'ALL'] } })
      .write({ 'browsers/one': '', private: '' }, scene.home);
    const named = scene.with({ BROWSERS: join(scene.home, 'browsers'), ALL: scene.home });
    accepted(await named.run(planRunning('[ -e "$BROWSERS/one" ] && [ ! -e "$ALL/private" ] || exit 1')));
  },
);

test.needs('bubblewrap')('a link that setup leaves in the home does not steer a later mount', async (scene) => {
  const contract = { sandbox: 'required', setup: ['sh spec/setup.sh'] };
  scene.write({ '.config/go/env': '' }, scene.home).write({ 'outside/kept': '' }, scene.top);
  scene.project({
    contract,
    files: { 'spec/setup.sh': `mv ~/.config ~/.moved; ln -s /oldroot${scene.top}/outside ~/.config` },
  });
  accepted(await scene.with({ GATE_CHECKOUT: 'copy' }).run());
  assert.equal(readdirSync(join(scene.top, 'outside')), ['kept']);
});

test('a long TMPDIR leaves room for a socket, and a child in its own session ends with the command', async (scene) => {
  const TMPDIR = join(scene.top, 'long'.repeat(30));
  const listen = `node -e "const path = os.tmpdir() + '/a.sock'; net.createServer().listen(path, () => process.exit(+!fs.existsSync(path)))"`;
  const detach = `node -p "const child = child_process.spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }); child.unref(); child.pid" > ${scene.top}/pid`;
  scene.project({ files: { 'spec/add.sh': `set -e; ${listen}; ${detach}\n${ADD_TEST}` } }).write({ a: '' }, TMPDIR);
  accepted(await scene.with({ TMPDIR }).run());
  assert.not.ok(isAlive(scene.read('../pid')));
});

test('output that cannot be written is no success', async (scene) => {
  await scene.project().change();
  for (const args of ['show agent/add --bundle', 'verify agent/add --json', 'audit', '--help']) {
    const result = await scene.exec('sh', '-c', `gate ${args} > /dev/full`);
    assert.is(result.exit, 2, args);
    says(result, '[io-failed]', 'ENOSPC');
  }
});

test.each(
  { 'a change that has landed is said to have landed': [], 'and so is one that was squashed': ['--squash'] },
  async (scene, flags) => {
    await scene.project().change();
    accepted(await scene.gate('merge', 'agent/add', ...flags));
    assert.match(refused(await scene.gate('merge', 'agent/add'), 'empty-change').message, 'has landed on main already');
  },
);

test.needs('bubblewrap')('a read-only state folder is called that', async (scene) => {
  const readOnly = ['--dev-bind', '/', '/', '--ro-bind', scene.home, scene.home, process.execPath, GATE];
  const { json } = withJson(
    await scene.project().exec('bwrap', ...readOnly, 'start', 'Make add add', '--file', 'lib/add.sh', '--json'),
  );
  assert.equal(codesOf(json.findings), ['io-failed']);
  assert.match(json.findings[0].message, 'read-only file system');
});

test.needs('busybox', 'bubblewrap')(
  "with BusyBox's tools, an agent works in the sandbox and its change is signed",
  async (scene) => {
    scene.project({ contract: { sandbox: 'required', link: ['deps'] }, files: { '.gitignore': 'deps\n' } });
    scene.useBusyBox().write({ 'deps/a': '' });
    accepted(await scene.gate('install'));
    const script = `printf %s '${MENDED}' > lib/add.sh && git commit -qam Mend`;
    accepted(
      await scene.exec(
        'gate',
        'work',
        'Make add add',
        '--name',
        'add',
        '--file',
        'lib/add.sh',
        '--',
        'sh',
        '-c',
        script,
      ),
    );
    accepted(await scene.verify('--rerun'));
  },
);

test('on Windows gate says that it needs WSL, and stops', async (scene) => {
  const windows = scene.project().input("Object.defineProperty(process, 'platform', { value: 'win32' });");
  const result = await scene.exec('node', '-e', `eval(fs.readFileSync('${windows}', 'utf8')); require('${GATE}')`);
  assert.is(result.exit, 2);
  says(result, 'WSL');
});

test.run();
