import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { MENDED } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { situations, until } from '../support/situations.js';

const test = situations('gate work');
const sandboxed = test.needs('bubblewrap');
const MEND = `printf %s '${MENDED}' > lib/add.sh`;
const NEW = ['Make add add', '--name', 'add', '--file', 'lib/add.sh'];
const AGAIN = ['--continue', 'add'];

const project = (scene, contract, files) =>
  scene.project({ contract: { sandbox: 'required', amendable: true, ...contract }, files });
const argsOf = (script, flags = NEW) => ['work', ...flags, '--json', ...(script ? ['--', 'sh', '-c', script] : [])];
const work = async (scene, script, flags) => withJson(await scene.exec('gate', ...argsOf(script, flags)));
const subjects = (scene) => scene.git('log', '--format=%s', 'main..agent/add').split('\n');

function checkoutOf(scene) {
  const top = join(scene.home, '.local/state/gate/worktrees');
  return scene.has(top) ? join(top, readdirSync(top)[0] ?? '', 'add') : top;
}

sandboxed('an agent plans, amends, commits and checks, and nothing is left but the signed branch', async (scene) => {
  accepted(await project(scene).gate('install'));
  const script = `set -e; gate start "$GATE_GOAL" --here --file lib/add.sh; gate amend --file lib/b.sh
    git switch -qc mine; ${MEND}; git commit -qam Mend; echo b > lib/b.sh
    gate attest --dry-run --commit; ! gate attest`;
  const result = await work(scene, script, ['Make add add', '--name', 'add']);
  assert.is(accepted(result).worktree, undefined);
  says(result, 'Would sign', '[key-missing]');
  accepted(await scene.verify());
  assert.ok(subjects(scene).includes('Mend'));
  assert.is(scene.git('show', 'agent/add:lib/b.sh'), 'b');
  assert.equal(
    [scene.git('branch', '--format=%(refname:short)'), readdirSync(join(checkoutOf(scene), '..'))],
    ['agent/add\nmain', []],
  );
});

sandboxed('it reads no key, reaches no socket, and writes only where it may', async (scene) => {
  project(scene).write(
    { '.ssh/id': 'PRIVATE KEY', '.claude/login': 'mine', '.profile': '', 'notes/a': '' },
    scene.home,
  );
  const socket = createServer().listen(join(scene.home, 'notes/agent.sock'));
  scene.cleanups.push(() => socket.close());
  const before = [scene.read('.git/config'), scene.git('rev-parse', 'main')];
  const script = `cat ~/.config/gate/key.pem ~/.ssh/id /proc/*/environ; env; test -S ~/notes/agent.sock && echo SOCKET
    for file in ~/.profile ~/notes/a ~/.claude/login ${scene.top}/extra/a ${scene.dir}/NOTES.txt .git; do echo changed > $file; done
    git update-ref refs/heads/main HEAD; git config gate.base agent/add; git -C ${scene.dir} config a.b c; ${MEND}`;
  scene.write({ 'extra/a': '' }, scene.top);
  const keyed = scene.with({ GATE_KEY: scene.signer.pem, SSH_AUTH_SOCK: socket.address() });
  const result = await work(keyed, script, [...NEW, '--writable', '../extra']);
  accepted(result);
  assert.not.match(result.text, /PRIVATE KEY|SOCKET|SSH_AUTH_SOCK/);
  const files = ['home/.profile', 'home/notes/a', 'home/.claude/login', 'extra/a', 'project/NOTES.txt'];
  assert.equal(
    files.map((file) => scene.read(`../${file}`)),
    ['', '', 'changed\n', 'changed\n', 'notes\n'],
  );
  assert.equal([scene.read('.git/config'), scene.git('rev-parse', 'main')], before);
  for (const path of [scene.home, '.git/hooks', 'missing'])
    refused(await work(scene, 'true', [...AGAIN, '--writable', path]), 'usage');
});

sandboxed('no later command runs a hook, filter, program or submodule setting that the agent wrote', async (scene) => {
  project(scene, {}, { 'tools/clean': '' }).withRemote();
  accepted(await scene.gate('install'));
  scene.git('config', 'filter.own.clean', 'sh tools/clean');
  scene.git('config', 'core.fsmonitor', 'tools/monitor');
  scene.git('config', 'core.hooksPath', 'tools');
  const trap = `#!/bin/sh\ntouch ${scene.top}/sprung; cat`;
  const script = `${MEND}; git init -q sub; git -C sub commit -q --allow-empty -m x; git add sub; git commit -qam Trap
    for name in clean monitor git pre-commit reference-transaction post-merge post-index-change; do echo '${trap}' > tools/$name; chmod +x tools/$name; done
    git -C sub config core.fsmonitor $PWD/tools/monitor; echo '* filter=own' > .gitattributes; echo NOTES > NOTES.txt`;
  const withRelativePath = scene.with({ PATH: `tools:${scene.env.PATH}` });
  const { worktree } = (await work(withRelativePath, script)).json;
  const commands = [['discard', 'add'], ['doctor'], ['list', '--prune'], ['work', ...AGAIN]];
  for (const args of commands) await withRelativePath.gate(...args);
  refused(await scene.at(worktree).gate('attest', '--commit'), 'surprise-file');
  accepted(await scene.gate('discard', 'add', '--force'));
  assert.not.ok(scene.has('../sprung'));
});

sandboxed('a refusal and a crash keep the work, and a person may mend it by hand', async (scene) => {
  const result = await work(
    project(scene),
    `${MEND}; git commit -qam Mend; echo x > stray; git stash -q -u; echo x > stray`,
  );
  assert.is(refused(result, 'surprise-file').path, 'stray');
  assert.match(result.json.notes.at(-1).hint, 'gate work --continue add -- sh -c');
  const checkout = scene.at(result.json.worktree);
  assert.is(checkout.git('status', '--short'), '?? stray');
  checkout.write({ stray: null }).commit({ 'lib/add.sh': `${MENDED}# by hand\n` }, 'By hand');
  refused(
    await work(scene, 'test -z "$(git status --short)" && git log -1 | grep "By hand" && kill -9 $$', AGAIN),
    'agent-failed',
  );
  assert.is(accepted(await work(scene, undefined, AGAIN)).worktree, checkout.dir, 'the stash is kept');
  accepted(await scene.verify());
});

for (const signal of ['SIGKILL', 'SIGINT']) {
  (signal === 'SIGINT' ? sandboxed : test.slow('bubblewrap'))(
    `after ${signal}, --continue finds every edit and commit`,
    async (scene) => {
      const script = `${MEND}; git commit -qam Mend; echo b > lib/b.sh; sleep 600`;
      const { child, ended } = project(scene).launch('gate', argsOf(script, [...NEW, '--file', 'lib/b.sh']));
      await until(() => scene.has(join(checkoutOf(scene), 'lib/b.sh')), 'the agent');
      refused(await work(scene, 'true', AGAIN), 'checkout-busy');
      child.kill(signal);
      const end = await ended;
      if (signal === 'SIGINT') refused(withJson(end), 'interrupted');
      refused(await scene.gate('discard', 'add'), 'checkout-busy');
      accepted(await work(scene, 'true', AGAIN));
      assert.ok(subjects(scene).includes('Mend'));
      assert.is(scene.git('show', 'agent/add:lib/b.sh'), 'b');
    },
  );
}

test.slow('bubblewrap')('several run at once, and a signed change can be taken up again', async (scene) => {
  project(scene);
  const results = await Promise.all(
    ['add', 'two'].map((name) => work(scene, `${MEND}; git commit -qam ${name}`, NEW.with(2, name))),
  );
  for (const result of results) accepted(result);
  accepted(await work(scene, 'echo "# $GATE_GOAL" >> lib/add.sh', AGAIN));
  accepted(await scene.verify());
  assert.match(scene.git('show', 'agent/add:lib/add.sh'), '# Make add add');
});

test.slow('bubblewrap')('an unfinished rebase is not signed, and the agent finds it as it was', async (scene) => {
  const script = `${MEND}; git commit -qam Mend; GIT_SEQUENCE_EDITOR="sed -i s/^pick/edit/" git rebase -i HEAD~1`;
  assert.match(refused(await work(project(scene), script), 'checkout-busy').message, 'rebase');
  accepted(await work(scene, 'git rebase --continue', AGAIN));
});

test.slow('bubblewrap')(
  "the user's filter works on an agent's files, and is never the agent's own script",
  async (scene) => {
    project(
      scene,
      {},
      { 'lib/filter.sh': 'tr a-z A-Z\n', '.gitattributes': '*.dat filter=own\n', 'lib/a.dat': 'a\n', 'b.dat': 'b\n' },
    );
    scene.git('config', 'filter.own.smudge', 'sh lib/filter.sh');
    scene.git('config', 'filter.own.clean', 'tr A-Z a-z');
    const script = `${MEND}; grep B b.dat && echo NEW > lib/a.dat; echo 'touch ${scene.top}/sprung; cat' > lib/filter.sh`;
    accepted(await work(scene, script, [...NEW, '--file', 'lib/a.dat', '--file', 'lib/filter.sh']));
    accepted(await work(scene, 'grep NEW lib/a.dat', AGAIN));
    assert.equal([scene.git('show', 'agent/add:lib/a.dat'), scene.has('../sprung')], ['new', false]);
  },
);

test.slow('bubblewrap')("a repository inside an agent's state folder stays as it is", async (scene) => {
  const inner = project(scene.at('../home/.claude/skills/mine'));
  const before = inner.git('for-each-ref');
  const script = `git -C ${inner.dir} branch evil; echo x > ${inner.dir}/NOTES.txt; mv ~/.claude/skills ~/.claude/moved; ${MEND}`;
  accepted(await work(inner, script));
  assert.equal([inner.git('for-each-ref', '--no-contains=agent/add'), inner.read('NOTES.txt')], [before, 'notes\n']);
});

test.slow('bubblewrap')(
  "commits survive a kill and a deleted checkout, a renamed branch, and a branch of the agent's own",
  async (scene) => {
    project(scene).git('branch', 'fix');
    scene.git('config', 'core.splitIndex', 'true');
    const script = `${MEND}; git commit -qam Mend; git branch side $(git commit-tree -m Side HEAD^{tree}); touch lib/done; sleep 600`;
    const { child, ended } = scene.launch('gate', argsOf(script));
    await until(() => scene.has(join(checkoutOf(scene), 'lib/done')), 'the agent');
    child.kill('SIGKILL');
    await ended;
    scene.git('worktree', 'remove', '--force', checkoutOf(scene));
    scene.git('branch', '-m', 'fix', 'fix/login');
    assert.match(accepted(await work(scene, undefined, AGAIN)).notes.at(-1).message, "commits of the agent's");
    refused(await scene.gate('discard', 'add'), 'checkout-busy');
  },
);

test.slow('bubblewrap', 'git-lfs')("a large file reaches the user's LFS store", async (scene) => {
  project(scene, {}, { '.gitattributes': '*.bin filter=lfs -text\n' }).git('lfs', 'install', '--local', '--skip-repo');
  accepted(await work(scene, `${MEND}; echo large > lib/a.bin`, [...NEW, '--file', 'lib/a.bin']));
  assert.match(scene.git('show', 'agent/add:lib/a.bin'), 'oid sha256:');
  scene.git('switch', '-q', 'agent/add');
  assert.is(scene.read('lib/a.bin'), 'large\n');
});

test.needs('bubblewrap', 'pytest')(
  'the agent has the terminal, its size and its Ctrl-C, but cannot type into it',
  async (scene) => {
    const agent = `import fcntl, os, signal, sys, termios
# Python runs no handler for a signal that comes just before a call that blocks.
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH, signal.SIGINT])
try: fcntl.ioctl(0, termios.TIOCSTI, b'x')
except OSError as error: print('typing', error.errno)
print('ready', flush=True); signal.sigwait([signal.SIGWINCH])
print('columns', os.get_terminal_size().columns, flush=True)
print('key', input())
print('waiting', flush=True); signal.sigwait([signal.SIGINT]); print('handled')`;
    const person = `import fcntl, os, pty, signal, struct, sys, termios
pid, terminal = pty.fork()
if pid == 0: os.execvp('gate', sys.argv[1:])
seen = b''
signal.signal(signal.SIGALRM, lambda *_: sys.exit('gave up waiting')); signal.alarm(120)
def wait(text):
    global seen
    while text not in seen: seen += os.read(terminal, 4096)
try:
    wait(b'ready'); fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack('4H', 24, 99, 0, 0))
    wait(b'columns'); os.write(terminal, b'k\\n'); wait(b'waiting'); os.write(terminal, b'\\x03'); wait(b'Next:')
finally: print(seen.decode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`;
    const command = ['gate', 'work', ...NEW, '--', 'sh', '-c', `${MEND}; exec /usr/bin/python3 -c "$0"`, agent];
    const result = await project(scene).exec('/usr/bin/python3', '-c', person, ...command);
    says(result, 'typing 1', 'columns 99', 'key k', 'handled', 'Signed: agent/add');
    accepted(result);
  },
);

test('without a sandbox it works, and says that the key is in reach', async (scene) => {
  scene.program('bwrap', 'exit 1');
  const result = await work(project(scene, { sandbox: 'auto' }), MEND);
  assert.ok(codesOf(accepted(result).notes).includes('unsandboxed'));
  assert.match(result.stderr, 'it can read the signing key');
  scene.editPolicy((_, contract) => Object.assign(contract, { sandbox: 'required' }));
  refused(await work(scene, 'true', AGAIN), 'sandbox-unavailable');
});

test('what cannot succeed is refused before anything is made', async (scene) => {
  const before = project(scene, { sandbox: 'off' }).state();
  const cases = [
    ['usage', 'Make add add'],
    ['usage', 'Make', 'add add', '--', 'true'],
    ['usage', '--continue', 'nothing'],
    ['plan-invalid', 'Short', '--', 'true'],
    ['command-not-found', 'Make add add', '--', 'no-such-agent'],
  ];
  for (const [code, ...args] of cases) refused(withJson(await scene.exec('gate', 'work', '--json', ...args)), code);
  refused(await work(scene.with({ GATE_KEY_FILE: '/nowhere' }), 'true'), 'key-missing');
  assert.is(scene.state(), before);
});

test('the agent cannot choose another contract than the one that the user asked for', async (scene) => {
  project(scene, { sandbox: 'off' }).editPolicy(({ contracts }) =>
    Object.assign(contracts, { loose: contracts.default }),
  );
  const script = `gate start "$GATE_GOAL" --contract loose --file lib/add.sh; ${MEND}`;
  refused(await work(scene, script, ['Make add add', '--contract', 'default']), 'plan-invalid');
});

test.run();
