import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Ajv2020 from 'ajv/dist/2020.js';
import * as assert from 'uvu/assert';
import { accepted, refused, says } from '../support/expect.js';
import { PLAN, RECEIPT } from '../support/receipts.js';
import { MENDED, plan, planAlsoWriting } from '../support/sample.js';
import { makeSigner, PROJECT, withJson } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('run, list, show and discard');

test('run makes one commit, and leaves the checkout, the index and the stash alone', async (scene) => {
  scene.project().write({ 'NOTES.txt': 'stashed\n' }).git('stash', '-q');
  scene.write({ 'NOTES.txt': 'staged\n' }).git('add', '.');
  const before = scene.write({ 'lib/add.sh': 'unsaved\n' }).state();
  const { commit, branch } = await scene.at('spec').change();
  assert.is(scene.git('log', '--format=%H %an %s', `main..${branch}`), `${commit} Tester Make add add`);
  assert.equal(scene.git('diff', '--name-only', 'main', branch).split('\n'), [PLAN, RECEIPT, 'lib/add.sh']);
  accepted(await scene.gate('discard', 'add'));
  assert.is(scene.state(), before);
});

test('a plan on standard input gets an id from its goal', async (scene) => {
  const input = JSON.stringify({ ...plan(), goal: 'Répare l’addition!' });
  const result = withJson(await scene.project().launch('gate', ['run', '--plan', '-', '--json'], { input }).ended);
  assert.match(accepted(result).id, /^repare-l-addition-[0-9a-f]{6}$/);
});

test.each(
  {
    'no key': [(scene) => scene.write({ '.config': null }, scene.home), 'key-missing'],
    'a key that is none': [(scene) => scene.with({ GATE_KEY: 'nonsense' }), 'key-missing'],
    'an unlisted key': [(scene) => scene.with({ GATE_KEY: makeSigner('other').pem }), 'key-unlisted'],
    'no git identity': [
      (scene) => scene.write({ '.gitconfig': '[user]\nuseConfigOnly = true\n' }, scene.home),
      'git-failed',
    ],
    'a branch of that name': [(scene) => scene.git('branch', 'agent/add') || scene, 'name-taken'],
    'a landed change of that name': [(scene) => scene.commit({ [PLAN]: '{}' }) && scene, 'name-taken'],
  },
  async (scene, [prepare, code]) => {
    const prepared = prepare(scene.project());
    const before = scene.state();
    refused(await prepared.run(), code);
    assert.is(scene.state(), before);
  },
);

test('bad use is exit 2, with the cause', async (scene) => {
  says(await scene.at(scene.top).gate('list'), 'not in a git repository');
  says(await scene.repository().run(), 'not yet on the target', 'no commit');
  scene.commit({ file: 'x' });
  for (const command of [['list'], ['verify'], ['audit'], ['schema'], ['tool', 'log']]) {
    assert.match(refused(await scene.gate(...command), 'policy-missing').message, 'not yet on the target');
  }
  scene.project();
  for (const args of [
    ['run'],
    ['nonsense'],
    ['list', '--nonsense'],
    ['verify', 'nowhere'],
    ['check', 'missing.json'],
    ['discard', 'x'],
  ]) {
    refused(await scene.gate(...args), 'usage');
  }
  refused(await scene.run(plan(), '--name', 'Not/An Id'), 'usage');
  refused(await scene.run(plan({ path: 'lib/add.sh' })), 'plan-invalid');
});

test("every command's help has an example", async (scene) => {
  const { text } = await scene.at(scene.top).exec('gate', '--help');
  const names = [
    ...text
      .split('For authors:')[1]
      .split('Exit codes')[0]
      .matchAll(/^ {2}(?!help)([a-z]+)/gm),
  ].map(([, name]) => [name]);
  assert.is(names.length, 27);
  for (const name of [...names, ['tool', 'run'], ['tool', 'log']]) {
    const help = await scene.at(scene.top).exec('gate', ...name, '--help');
    accepted(help);
    assert.match(help.stdout, new RegExp(`Example:\\n.*gate ${name[0]}`));
  }
});

test('a failed test shows the tail of its output', async (scene) => {
  const wrong = scene.input(plan({ path: 'lib/add.sh', content: 'seq 500; add() { echo 6; }\n' }));
  const result = await scene.project().exec('gate', 'run', '--plan', wrong);
  says(result, 'failed with exit 1 [test-failed]', '  | 500\n  | 2 + 3 gave 6\nHint: ');
  assert.not.match(result.text, '| 400\n');
});

test('a kept worktree is outside the checkout, and unsaved work in it takes --force', async (scene) => {
  const before = scene.project().state();
  const kept = scene.at((await scene.change(plan(), '--keep')).worktree);
  assert.not.ok(kept.dir.startsWith(scene.dir));
  assert.equal([kept.read('lib/add.sh'), kept.git('status', '--short', '--branch')], [MENDED, '## agent/add']);
  kept.write({ 'idea.txt': 'x' });
  refused(await scene.gate('discard', 'add'), 'checkout-busy');
  accepted(await kept.gate('discard', 'add', '--force'));
  assert.is(scene.state(), before);
});

test('list tells the states apart, and show finds a landed change by its id', async (scene) => {
  await scene.project({ contract: { failFirst: false }, files: { 'lib/add.sh': MENDED } }).start();
  for (const name of ['good', 'gone', 'bad']) await scene.change(planAlsoWriting(`lib/${name}`), '--name', name);
  await scene.onBranch('agent/bad', () => scene.commit({ stray: 'x' }));
  accepted(await scene.gate('merge', 'gone', '--squash'));
  const { changes } = accepted(await scene.gate('list'));
  assert.equal(
    changes.map(({ id, status }) => `${id} ${status}`),
    ['add open', 'bad refused', 'gone landed', 'good verified'],
  );
  accepted(await scene.gate('discard', 'gone'));
  says(await scene.exec('gate', 'show', 'gone'), ': verified', 'lib/gone', 'not run without the change', 'tester at');
  refused(await scene.gate('show', 'agent/add'), 'receipt-missing', 'empty-change');
});

test('discard removes only what was named', async (scene) => {
  await scene.project({ policy: { agentBranches: ['bot/**'] } }).change(plan(), '--name', 'my-fix');
  refused(await scene.gate('discard', 'my-agent/fix'), 'usage');
  for (const branch of ['bot/x', 'agent/bot/x']) scene.git('branch', branch);
  accepted(await scene.gate('discard', 'bot/x'));
  assert.is(scene.git('branch', '--format=%(refname:short)'), 'agent/bot/x\nagent/my-fix\nmain');
});

test('a new, empty agent branch does not pass for the change before it', async (scene) => {
  scene.project({ policy: { agentBranches: ['bot/**'] } }).git('switch', '-qc', 'bot/work');
  accepted(await scene.gate('start', 'Make add add', '--here', '--name', 'add', '--file', 'lib/add.sh'));
  scene.commit({ 'lib/add.sh': MENDED });
  accepted(await scene.gate('attest'));
  scene.git('switch', '-q', 'main');
  accepted(await scene.gate('merge', 'bot/work'));
  for (const branch of ['agent/new', 'bot/new']) scene.git('branch', branch);
  scene.commit({ 'NOTES.txt': 'moved' });
  for (const branch of ['agent/new', 'bot/new']) refused(await scene.gate('show', branch), 'plan-missing');
  for (const rev of ['bot/work', 'main']) assert.is(accepted(await scene.gate('show', rev)).id, 'add');
  const landed = accepted(await scene.gate('list')).changes.filter(({ status }) => status === 'landed');
  assert.equal(
    landed.map(({ branch }) => branch),
    ['bot/work'],
  );
});

test('GATE_DEBUG=1 prints the git calls with their times, and the cause of an error', async (scene) => {
  const broken = scene.project().with({ GATE_KEY: 'nonsense' });
  const { stderr } = await broken.with({ GATE_DEBUG: '1' }).run();
  assert.match(stderr, /^debug: git rev-parse .*\(\d+ ms, exit 0, in /m);
  assert.match(stderr, /^debug: caused by Error: .*DECODER/m);
  assert.is((await broken.run()).stderr, '');
});

test('keygen makes a private key once', async (scene) => {
  const elsewhere = scene.at(scene.top).with({ GATE_KEY_FILE: join(scene.top, 'new/key.pem') });
  const { signer, file } = accepted(await elsewhere.gate('keygen'));
  assert.is(statSync(file).mode & 0o777, 0o600);
  assert.equal(accepted(await elsewhere.gate('keygen')).signer, signer);
  assert.is.not(signer.key, scene.signer.entry.key);
});

test('the printed schemas accept what the gate accepts and prints', async (scene) => {
  const ajv = new Ajv2020({ strictTypes: false });
  for (const file of readdirSync(join(PROJECT, 'schemas')))
    ajv.addSchema(JSON.parse(readFileSync(join(PROJECT, 'schemas', file))));
  const contract = ajv.compile((await scene.project({ contract: { maxFiles: 1 } }).gate('schema')).json);
  assert.equal(
    [plan(), planAlsoWriting('lib/b'), { ...plan(), test_command: 'true' }].map((value) => contract(value)),
    [true, false, false],
  );
  for (const { json } of [
    await scene.run(),
    await scene.run(),
    await scene.gate('show', 'add'),
    await scene.gate('doctor'),
  ]) {
    assert.ok(ajv.validate('urn:plangate:schema:result:v1', json), ajv.errorsText());
  }
});

test.needs('ssh-keygen')('commit.gpgSign is honoured', async (scene) => {
  accepted(await scene.project().exec('ssh-keygen', '-qt', 'ed25519', '-N', '', '-f', join(scene.home, 'id')));
  for (const [key, value] of Object.entries({
    'commit.gpgSign': 'true',
    'gpg.format': 'ssh',
    'user.signingKey': join(scene.home, 'id'),
  }))
    scene.git('config', key, value);
  assert.match(scene.git('cat-file', 'commit', (await scene.change()).commit), 'gpgsig ');
});

test("discard spares a user's own worktree, and commits that the branch lacks", async (scene) => {
  const kept = scene.at((await scene.project().change(plan(), '--keep')).worktree);
  kept.git('switch', '-q', '--detach');
  kept.commit({ idea: 'x' });
  refused(await scene.gate('discard', 'add'), 'checkout-busy');
  scene.git('worktree', 'remove', kept.dir);
  scene.git('worktree', 'add', '-q', '../mine', 'agent/add');
  refused(await scene.gate('discard', 'add'), 'checkout-busy');
});

test('list and show agree with verify, and call a change landed only if its own receipt has', async (scene) => {
  const state = async () => {
    const [{ status, reasons }] = accepted(await scene.gate('list')).changes;
    return [status, ...(reasons ?? [])].join(' ');
  };
  const work = await scene.project().start();
  work.commit({ 'lib/add.sh': MENDED });
  accepted(await work.gate('attest'));
  accepted(await scene.gate('merge', 'add', '--squash'));
  scene.commit({ '.gate': null });
  assert.is(await state(), 'landed');
  assert.is(accepted(await scene.gate('show', 'add')).changes[0].status, 'verified');
  work.commit({ 'lib/add.sh': `${MENDED}# more\n` });
  accepted(await work.gate('attest'));
  refused(await scene.verify(), 'merge-conflict');
  assert.is(await state(), 'refused merge-conflict');
  assert.is(accepted(await scene.gate('show', 'add')).changes[0].status, 'refused');
});

test('a change is made, merged and discarded under safe.bareRepository=explicit', async (scene) => {
  scene.project().git('config', '--global', 'safe.bareRepository', 'explicit');
  const { worktree } = await scene.change(plan(), '--keep');
  scene.commit({ 'NOTES.txt': 'moved' });
  accepted(await scene.gate('merge', 'add'));
  accepted(await scene.at(worktree).gate('discard', 'add'));
  assert.equal([scene.git('branch', '--list', 'agent/*'), scene.has(worktree)], ['', false]);
});

test.run();
