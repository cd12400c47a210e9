import * as assert from 'uvu/assert';
import { accepted, blocked, codesOf, refused, says } from '../support/expect.js';
import { linkPackages } from '../support/packages.js';
import { ADD_TEST, BROKEN, MENDED, plan, planRunning } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations("a team's everyday work");
const AMENDABLE = { contract: { amendable: true } };

/** Runs the last command that a hint holds, as a user would paste it. */
const paste = (scene, text) => scene.exec('sh', '-c', [...text.matchAll(/`([^`]*gate amend[^`]*)`/g)].at(-1)[1]);

test('the hint for more files can be pasted, keeps unsaved work, and later commits are silent', async (scene) => {
  accepted(await scene.project(AMENDABLE).gate('install'));
  const tree = await scene.start();
  tree.write({ 'lib/add.sh': MENDED, "lib/it's new.sh": '' }).git('add', '--all');
  tree.write({ 'lib/add.sh': `${MENDED}# more\n`, 'lib/b.sh': '' });
  const unsaved = () => [tree.git('diff'), tree.git('diff', '--cached')];
  const before = unsaved();
  for (const path of ["lib/it's new.sh", 'lib/b.sh']) {
    const attempt = await tree.exec('git', 'commit', '-m', 'Work');
    blocked(attempt, 'surprise-file', path);
    accepted(
      await paste(
        tree.at('lib'),
        attempt.text.split('\n').find((line) => line.includes('gate amend')),
      ),
    );
  }
  assert.equal(unsaved(), before);
  tree.git('add', '--all');
  assert.is((await tree.exec('git', 'commit', '-qm', 'Work')).text, '');
  accepted(await tree.gate('attest'));
});

test('a surprise that is committed already has a command too, and a forbidden one has none', async (scene) => {
  const tree = await scene.project(AMENDABLE).start();
  tree.commit({ 'lib/add.sh': MENDED, 'lib/b.sh': '' });
  accepted(await paste(tree, refused(await tree.gate('attest'), 'surprise-file').hint));
  accepted(await tree.gate('attest'));
  tree.commit({ 'NOTES.txt': '' });
  assert.not.match(refused(await tree.gate('attest'), 'surprise-file', 'plan-changed').hint, 'gate amend');
});

test('amend is held to the contract, and a refusal changes nothing', async (scene) => {
  const tree = await scene.project(AMENDABLE).start('lib/add.sh', 'lib/b.sh');
  tree.commit({ 'lib/add.sh': MENDED });
  const before = scene.state();
  refused(await tree.gate('amend', '--file', 'NOTES.txt'), 'path-forbidden');
  refused(await tree.gate('amend', '--drop', 'lib/add.sh'), 'plan-changed');
  refused(await tree.gate('amend', '--drop', 'lib/c.sh'), 'usage');
  accepted(await tree.gate('amend', '--file', 'lib/b.sh'));
  assert.is(scene.state(), before);
  const { changes } = accepted(await tree.gate('amend', '--drop', 'lib/b.sh', '--file', 'lib/c.sh'));
  assert.equal(changes[0].files, ['lib/add.sh', 'lib/c.sh']);
  scene.editPolicy((_, contract) => Object.assign(contract, { amendable: false }));
  refused(await tree.gate('amend', '--file', 'lib/d.sh'), 'plan-changed');
});

test("commands run in the contract's folder, which must be there", async (scene) => {
  const files = { 'web/lib/add.sh': BROKEN, 'web/spec/add.sh': ADD_TEST };
  scene.project({ contract: { cwd: 'web', paths: ['web/**'] }, files });
  const mend = plan({ path: 'web/lib/add.sh', content: MENDED });
  await scene.change(mend);
  scene.editPolicy((_, contract) => Object.assign(contract, { cwd: 'gone' }));
  assert.is(refused(await scene.verify('--rerun'), 'setup-failed').path, 'gone');
});

test('only an ignored file is lent, as a copy', async (scene) => {
  scene.project({ contract: { link: ['.env.*'] }, files: { '.gitignore': '.env.test\n' } });
  scene.write({ '.env.test': 'a', '.env.draft': 'b' });
  await scene.change(planRunning('[ -f .env.test ] && [ ! -e .env.draft ] && echo c > .env.test || exit 1'));
  assert.is(scene.read('.env.test'), 'a');
});

async function composedMessages(scene, goal) {
  const { worktree } = accepted(await scene.gate('start', goal, '--name', 'add', '--file', 'lib/add.sh'));
  const tree = scene.at(worktree);
  accepted(await tree.gate('amend', '--file', 'lib/b.sh'));
  tree.commit({ 'lib/add.sh': MENDED }, 'fix: add');
  accepted(await tree.gate('attest'));
  const first = scene.commit({ 'NOTES.txt': 'more' });
  accepted(await scene.gate('merge', 'add'));
  const messages = scene.git('log', '-z', '--format=%B', `${first}..main`).split('\0');
  return messages.filter((message) => message && !message.startsWith('fix'));
}

test("gate's messages follow `commits`, and --message is taken whole", async (scene) => {
  scene.project({ ...AMENDABLE, policy: { commits: { prefix: 'chore: ', signOff: true } } });
  refused(await scene.run(plan(), '--message', ' '), 'usage');
  const { commit } = accepted(await scene.gate('run', '--plan', scene.input(plan()), '--message', 'feat: Add\n\nWhy.'));
  assert.is(scene.git('log', '-1', '--format=%B', commit), 'feat: Add\n\nWhy.');
  const subjects = ['amend the plan: Add sums', 'plan: Add sums', 'receipt: Add sums', 'merge agent/add: Add sums'];
  assert.equal(
    (await composedMessages(scene, 'Add sums')).sort(),
    subjects.map((subject) => `chore: ${subject}\n\nSigned-off-by: Tester <tester@example.com>\n`).sort(),
  );
});

test.slow('registry')("init notices commitlint, whose conventional preset accepts gate's messages", async (scene) => {
  const rules = { 'signed-off-by': [2, 'always', 'Signed-off-by:'] };
  const settings = JSON.stringify({ extends: ['@commitlint/config-conventional'], rules, defaultIgnores: false });
  scene.repository({
    'lib/add.sh': BROKEN,
    'spec/add.sh': ADD_TEST,
    '.commitlintrc.json': settings,
    '.gitignore': 'node_modules\n',
  });
  linkPackages(scene, '@commitlint');
  accepted(await scene.gate('init', '--test', 'sh spec/add.sh', '--no-trial'));
  scene.commit();
  const lint = (input) => scene.launch('commitlint', [], { input }).ended;
  const messages = await composedMessages(scene, `API Adds ${'Numbers '.repeat(15)}Now.`);
  assert.is(messages.length, 4);
  for (const message of messages) accepted(await lint(message));
  assert.is((await lint('Add it')).exit, 1);
});

test('list says what each change waits for, and prunes only what has landed and holds no work', async (scene) => {
  scene.project({ contract: { failFirst: false }, files: { 'lib/add.sh': MENDED } });
  const trees = {};
  for (const name of ['clean', 'dirty', 'open']) {
    trees[name] = scene.at(
      accepted(await scene.gate('start', `The ${name} change`, '--name', name, '--file', `lib/${name}.sh`)).worktree,
    );
    trees[name].commit({ [`lib/${name}.sh`]: '' });
    if (name === 'open') break;
    accepted(await trees[name].gate('attest'));
    accepted(await scene.gate('merge', name, ...(name === 'clean' ? ['--squash'] : [])));
  }
  trees.dirty.write({ 'idea.txt': 'keep me' });
  says(await scene.exec('gate', 'list'), 'waits for `gate attest`', 'gate list --prune', trees.open.dir);
  const { pruned, changes, notes } = accepted(await scene.gate('list', '--prune'));
  assert.equal(
    [pruned, changes].map((list) => list.map(({ id }) => id)),
    [['clean'], ['dirty', 'open']],
  );
  assert.equal(
    [codesOf(notes), trees.clean.has('.'), trees.dirty.read('idea.txt')],
    [['checkout-busy'], false, 'keep me'],
  );
});

test("a conflict's hint names the command that mends it", async (scene) => {
  await scene.project().change();
  scene.commit({ 'lib/add.sh': '# theirs\n' });
  says(await scene.exec('gate', 'verify', 'agent/add'), '[merge-conflict]', '`gate update agent/add`');
});

test.needs('script')('a terminal shows how long a run has taken, and how long it took last time', async (scene) => {
  scene.project({ contract: { failFirst: false } });
  const command = `gate run --plan ${scene.input(planRunning('sleep 2'))}`;
  accepted(await scene.exec('sh', '-c', command));
  const { text } = await scene.exec('script', '-qec', command, '/dev/null');
  assert.match(text, /Testing: sh spec\/add.sh[\s\S]* \d+ s \(last time: \d+ s\)/);
});

test('a draft policy is tried by doctor, and by nothing that judges', async (scene) => {
  accepted(await scene.project({ files: { 'lib/add.sh': MENDED } }).gate('install'));
  const draft = { ...scene.policy, contracts: { default: { paths: ['**'], tests: ['false'], sandbox: 'off' } } };
  scene.write({ '.gaterc.json': JSON.stringify(draft) });
  refused(await scene.gate('doctor', '--test', '--draft'), 'test-failed');
  accepted(await scene.gate('doctor', '--test'));
  refused(await scene.gate('start', 'Edit a file', '--file', 'NOTES.txt'), 'path-forbidden');
});

test('init writes a contract for each project, and start points to the right one', async (scene) => {
  const node = {
    'package.json': '{"scripts":{"test":"node --test"}}',
    'src/a.js': '',
    'src/b.js': '',
    'test/a.test.js': '',
  };
  const files = Object.fromEntries(Object.entries(node).map(([path, text]) => [`apps/web/${path}`, text]));
  const more = {
    'api/pyproject.toml': '',
    'api/tests/test_a.py': '',
    'examples/a/go.mod': '',
    'examples/a/a_test.go': '',
  };
  accepted(await scene.repository({ ...files, ...more }).gate('init', '--no-trial'));
  const { contracts } = JSON.parse(scene.read('.gaterc.json'));
  assert.equal(
    Object.entries(contracts).map(([name, { cwd, results }]) => `${name} ${cwd} ${results}`),
    ['default apps/web node', 'refactor undefined undefined', 'work undefined undefined', 'api api pytest'],
  );
  scene.commit();
  const { notes } = accepted(await scene.gate('start', 'Edit a file', '--file', 'api/tests/test_a.py'));
  assert.match(notes[0].hint, '--contract api');
});

test("where the only project lies in a folder, the repository's documents wait for nobody", async (scene) => {
  scene.repository({ 'web/package.json': '{"scripts":{"test":"node --test"}}', 'web/src/a.js': '' });
  accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
  scene.commit();
  const start = (...paths) => scene.gate('start', 'Edit a file', '--contract', 'default', '--file', ...paths);
  accepted(await start('README.md', 'docs/how/to.md'));
  for (const path of ['CLAUDE.md', 'docs/conf.js']) refused(await start(path), 'path-forbidden');
});

test('init from a subfolder gives that project the contracts, and husky works there', async (scene) => {
  const manifest = '{"scripts":{"test":"node --test"}}';
  scene.repository({ 'apps/web/package.json': manifest, 'apps/web/src/a.js': '', 'apps/other/package.json': manifest });
  accepted(await scene.at('apps/web/src').gate('init', '--no-trial'));
  assert.is(JSON.parse(scene.read('.gaterc.json')).contracts.default.cwd, 'apps/web');
  scene.commit();
  scene.git('config', '--unset', 'core.hooksPath');
  assert.equal(codesOf(accepted(await scene.gate('start', 'Edit a file', '--file', 'apps/web/src/a.js')).notes), [
    'hooks-inactive',
  ]);
  scene.program('husky', `exec node '${import.meta.dirname}/../../node_modules/husky/bin.js' "$@"`);
  accepted(
    await scene.at('apps/web').exec('sh', '-c', JSON.parse(scene.read('apps/web/package.json')).scripts.prepare),
  );
  const tree = await scene.start('apps/web/src/a.js');
  tree.write({ 'apps/web/src/b.js': '' }).git('add', '--all');
  blocked(await tree.exec('git', 'commit', '-m', 'Work'), 'surprise-file');
});

test('an upgrade shows its additions, writes them only when asked, and changes no key that is set', async (scene) => {
  const contract = { tests: ['npm test'], maxFiles: 2, edits: ['content'] };
  scene.project({ contract, files: { 'package.json': '{"scripts":{"test":"mocha"}}' } });
  assert.match(accepted(await scene.gate('init', '--upgrade')).diff, /^\+.*"results": "mocha"/m);
  assert.is(scene.git('status', '--short'), '');
  accepted(await scene.gate('init', '--upgrade', '--write'));
  const { contracts } = JSON.parse(scene.read('.gaterc.json'));
  assert.equal(contracts.default, {
    ...scene.policy.contracts.default,
    results: 'mocha',
    retiring: 'review',
    retries: 2,
    strength: 'review',
    probeSeconds: 20,
  });
  assert.is(accepted(await scene.gate('init', '--upgrade')).diff, '');
  scene.commit();
  assert.is(accepted(await scene.gate('start', 'Edit a file', '--file', 'lib/a.js')).changes[0].contract, 'work');
});

test.run();
