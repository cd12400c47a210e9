import * as assert from 'uvu/assert';
import { accepted, codesOf, refused } from '../support/expect.js';
import { envelopeOf, RECEIPT, statementOn } from '../support/receipts.js';
import { ADD_TEST, BROKEN, MENDED, plan, planRunning } from '../support/sample.js';
import { makeSigner } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the way teams merge');

const STRICTER = { 'spec/add.sh': `${ADD_TEST}[ "$(add 1 1)" = 3 ]\n` };
const moveMain = (scene, files = { 'NOTES.txt': `${process.hrtime.bigint()}\n` }) => scene.commit(files);
const onChange = (scene, ...args) => scene.onBranch('agent/add', () => scene.git(...args));

test('a branch that is behind gets a note, and under --strict a rerun', async (scene) => {
  await scene.project().change();
  moveMain(scene);
  assert.equal(codesOf(accepted(await scene.verify()).notes), ['behind-target']);
  refused(await scene.verify('--strict'), 'receipt-stale');
  assert.is(accepted(await scene.verify('--strict', '--rerun')).changes[0].retested, true);
});

test.each(
  {
    'a rebase is stale until it is tested again': ['rebase', '-q', 'main'],
    'so is an update': ['merge', '-q', '--no-edit', 'main'],
  },
  async (scene, move) => {
    await scene.project().change();
    moveMain(scene);
    await onChange(scene, ...move);
    refused(await scene.verify(), 'receipt-stale');
    accepted(await scene.with({ GATE_KEY_FILE: '/nowhere' }).verify('--rerun'));
    accepted(await scene.onBranch('agent/add', () => scene.gate('attest')));
    accepted(await scene.verify('--strict'));
  },
);

test('--rerun catches a forged receipt, and runs nothing for a refused branch', async (scene) => {
  const work = await scene.project().start();
  work.commit({ 'lib/add.sh': MENDED });
  accepted(await work.gate('attest'));
  const statement = statementOn(scene);
  work.commit({ 'lib/add.sh': `touch ${scene.top}/ran\n${BROKEN}` });
  refused(await scene.verify('--rerun'), 'receipt-mismatch');
  assert.not.ok(scene.has('../ran'));
  statement.predicate.changes[0].after = `100644 ${work.git('rev-parse', 'HEAD:lib/add.sh')}`;
  statement.subject[0].digest.gitTree = work.gitWithInput(
    work.git('ls-tree', 'HEAD').replace(/.*\t\.gate\n/, ''),
    'mktree',
  );
  work.commit({ [RECEIPT]: JSON.stringify(envelopeOf(statement, scene.signer)) });
  accepted(await scene.verify());
  refused(await scene.verify('--rerun'), 'test-failed');
});

test("attest does not renew a content entry over someone else's edit, whatever becomes of the receipt", async (scene) => {
  await scene.project().with({ GIT_AUTHOR_DATE: '2020-01-01T00:00:00Z' }).change();
  moveMain(scene, { 'lib/add.sh': `${BROKEN}# theirs\n` });
  scene.git('switch', '-q', 'agent/add');
  scene.git('rebase', '-q', '-X', 'theirs', 'main');
  const refusesAfter = async (step, where = scene) => {
    step();
    assert.match(refused(await where.gate('attest'), 'receipt-mismatch').hint, 'gate run');
  };
  await refusesAfter(() => scene.commit({ 'lib/add.sh': MENDED }));
  await refusesAfter(() => scene.commit({ [RECEIPT]: null }));
  const squash = (...flags) =>
    scene.git('reset', '-q', '--soft', 'main') || scene.git('commit', '-qm', 'Squash', ...flags);
  await refusesAfter(() => squash('--date=2099-01-01T00:00:00Z'));
  // Another clone has no reflog to go by.
  await refusesAfter(
    () => squash('--date=2020-01-01T00:00:00Z') || scene.git('clone', '-q', '.', '../other'),
    scene.at('../other').with({ GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'gate.base', GIT_CONFIG_VALUE_0: 'main' }),
  );
});

test('a plan with content that never had a receipt can be attested', async (scene) => {
  scene.project().git('switch', '-qc', 'agent/add');
  scene.commit({ '.gate/add/plan.json': JSON.stringify(plan()), 'lib/add.sh': MENDED });
  accepted(await scene.gate('attest'));
});

test.slow()("a rerun on a person's branch tests the submodules that would land", async (scene) => {
  const library = scene.at('../library').repository({ check: 'true\n' });
  scene.project({ files: { 'spec/add.sh': `[ ! -e vendor/check ] || sh vendor/check || exit 1\n${ADD_TEST}` } });
  scene.git('submodule', '-q', 'add', library.dir, 'vendor');
  scene.commit();
  await scene.change();
  const pinned = scene.at('vendor').git('rev-parse', 'HEAD');
  const failing = scene.at('vendor').commit({ check: 'false\n' });
  const rerunWith = (entry) => {
    const edit = scene.with({ GIT_INDEX_FILE: `${scene.top}/index` });
    edit.git('read-tree', 'agent/add');
    edit.gitWithInput(`${entry}\tvendor\n`, 'update-index', '--index-info');
    scene.git(
      'branch',
      '-f',
      'mine',
      scene.git('commit-tree', '-p', 'agent/add', '-m', 'Move', edit.git('write-tree')),
    );
    return scene.gate('verify', 'mine', '--agents-only', '--rerun');
  };
  scene.at('vendor').git('checkout', '-q', pinned);
  refused(await rerunWith(`160000 ${failing}`), 'test-failed');
  refused(await rerunWith(`160000 ${'1'.repeat(40)}`), 'setup-failed');
  for (const entry of [`0 ${pinned}`, `100644 ${scene.git('rev-parse', 'HEAD:NOTES.txt')}`])
    assert.is(accepted(await rerunWith(entry)).changes[0].retested, true);
});

test('evidence that was deleted may be brought back, and work that comes with it is judged', async (scene) => {
  await scene.project().change();
  accepted(await scene.gate('merge', 'add'));
  for (const deleted of ['.gate', RECEIPT]) {
    moveMain(scene);
    const tidied = scene.commit({ [deleted]: null, 'NOTES.txt': `without ${deleted}` });
    scene.git('revert', '--no-edit', 'HEAD');
    assert.is(accepted(await scene.gate('verify', 'main', '--agents-only', '--base', tidied)).gated, false);
  }
  assert.is(accepted(await scene.gate('audit', '--strict')).changes.length, 1);
  scene.commit({ '.gate': null });
  scene.git('revert', '--no-commit', 'HEAD');
  scene.commit({ 'lib/add.sh': `${MENDED}# slipped in\n` });
  refused(await scene.gate('audit'), 'empty-change', 'content-mismatch', 'receipt-mismatch');
});

test.slow()('personal git settings change no answer', async (scene) => {
  const settings = `[i18n]\nlogOutputEncoding = UTF-16\ncommitEncoding = Shift_JIS\n[diff]\norderFile = /missing\n[color]\nui = always
    [trace2]\nnormalTarget = 1\nperfTarget = 2\n[core]\nignoreStat = true\nabbrev = 4\nquotePath = true\n[log]\nshowSignature = true\n[format]\npretty = oneline
    [status]\nshowUntrackedFiles = no\nshowStash = true\nbranch = true\n[merge]\nff = false\n[branch "main"]\nmergeOptions = -s ours\n`;
  const personal = scene
    .project()
    .with({ GIT_CONFIG_GLOBAL: scene.input(scene.read('../home/.gitconfig') + settings) });
  const work = scene
    .at((await personal.change({ ...plan(), goal: '足し算を直して通す' }, '--keep')).worktree)
    .with(personal.env);
  refused(await work.write({ 'NOTES.txt': 'edited' }).gate('hook', 'pre-commit'), 'surprise-file');
  moveMain(scene);
  accepted(await personal.gate('merge', 'add'));
  assert.equal(
    [accepted(await personal.gate('audit')).changes.length, scene.git('log', '-1', '--format=%s', 'agent/add')],
    [1, '足し算を直して通す'],
  );
});

test('the target is the twin that contains the other, or the remote one', async (scene) => {
  const target = async () => accepted(await scene.gate('list')).target;
  const first = scene.project().withRemote().git('rev-parse', 'HEAD');
  moveMain(scene);
  assert.is(await target(), 'main');
  scene.git('push', '-q', 'origin', 'main');
  scene.git('reset', '-q', '--hard', first);
  assert.is(await target(), 'origin/main');
  moveMain(scene);
  assert.is(await target(), 'origin/main');
  scene.git('branch', 'release');
  scene.git('config', 'gate.base', 'release');
  assert.is(await target(), 'release');
});

test.slow()('a shallow clone is told what to fetch, and a partial one works', async (scene) => {
  await scene.project().change();
  moveMain(scene);
  scene.git('config', 'uploadpack.allowFilter', 'true');
  scene.git('clone', '-q', '--depth=1', '--no-single-branch', `file://${scene.dir}`, '../shallow');
  for (const args of [
    ['verify', 'origin/agent/add'],
    ['verify', 'origin/agent/add', '--agents-only', '--branch', 'mine'],
    ['audit'],
  ]) {
    assert.match(refused(await scene.at('../shallow').gate(...args), 'history-incomplete').hint, 'fetch --unshallow');
  }
  scene.git('clone', '-q', '--filter=blob:none', `file://${scene.dir}`, '../partial');
  accepted(await scene.at('../partial').gate('verify', 'origin/agent/add', '--rerun'));
});

test('--agents-only passes people, and finds agents by branch, address and change', async (scene) => {
  const verify = (...args) => scene.gate('verify', ...args, '--agents-only');
  await scene.project({ policy: { agentEmails: ['*@bots.example.com'] } }).change();
  const tip = await scene.onBranch('mine', () => scene.commit({ anything: 'x' }));
  assert.is(accepted(await verify('mine')).gated, false);
  refused(await verify(tip), 'plan-missing');
  refused(await verify('mine', '--branch', 'refs/remotes/fork/agent/x'), 'plan-missing');
  await scene.onBranch('mine', () => scene.git('merge', '-q', '--no-edit', 'agent/add'));
  assert.is(accepted(await verify('mine', '--rerun')).gated, true);
  await scene.onBranch('mine', () => scene.commit({ more: 'x' }, 'More\n\nco-authored-by: Bot <One@Bots.example.com>'));
  refused(await verify('mine'), 'plan-missing');
});

test("a queue's merge must leave the signed files as they were, under today's policy", async (scene) => {
  await scene.project().change();
  const queue = (files) =>
    scene.onBranch('queue', () => {
      scene.git('reset', '-q', '--hard', 'main');
      scene.git('merge', '-q', '--no-ff', '--no-commit', 'agent/add');
      scene.commit(files);
    });
  await queue({ 'lib/add.sh': `${MENDED}# slipped in\n` });
  refused(await scene.gate('verify', 'queue', '--agents-only'), 'receipt-mismatch');
  moveMain(scene, STRICTER);
  await queue({});
  accepted(await scene.gate('verify', 'queue', '--agents-only'));
  refused(await scene.gate('verify', 'queue', '--agents-only', '--rerun'), 'test-failed');
  scene.editPolicy((policy) => policy.signers.pop());
  refused(await scene.gate('verify', 'queue', '--agents-only'), 'signature-invalid');
});

test('merge tests what nobody has, keeps unsaved work, and changes nothing on failure', async (scene) => {
  await scene.project().change();
  moveMain(scene, STRICTER);
  const before = scene.state();
  refused(await scene.gate('merge', 'agent/add'), 'test-failed');
  assert.is(scene.state(), before);
  scene.git('revert', '--no-edit', 'HEAD');
  const busy = scene.write({ 'lib/add.sh': 'unsaved\n' }).state();
  refused(await scene.gate('merge', 'agent/add'), 'checkout-busy');
  assert.is(scene.state(), busy);
  scene.write({ 'lib/add.sh': BROKEN, 'NOTES.txt': 'unsaved\n' });
  assert.is(accepted(await scene.gate('merge', 'agent/add')).changes[0].retested, true);
  assert.equal([scene.read('lib/add.sh'), scene.git('status', '--short')], [MENDED, ' M NOTES.txt']);
  assert.is(scene.git('rev-parse', 'main^2'), scene.git('rev-parse', 'agent/add'));
});

test('merge stops if the target moves during the test', async (scene) => {
  await scene
    .project()
    .change(planRunning(`[ ! -e ${scene.top}/race ] || git -C ${scene.dir} commit -qm Race --allow-empty`));
  moveMain(scene);
  scene.write({ race: '' }, scene.top);
  refused(await scene.gate('merge', 'add'), 'branch-moved');
  assert.is(scene.git('log', '-1', '--format=%s'), 'Race');
});

test('merge moves a target that is not checked out', async (scene) => {
  const { commit } = await scene.project().change();
  scene.git('switch', '-qc', 'mine');
  accepted(await scene.gate('merge', 'add'));
  assert.equal([scene.git('rev-parse', 'main'), scene.read('lib/add.sh')], [commit, BROKEN]);
});

test('audit finds every landing, after its folder and signer are gone', async (scene) => {
  scene.project({ contract: { failFirst: false }, files: { 'lib/add.sh': MENDED } });
  const land = async (name, how, between = () => {}, extra = {}) => {
    await scene.change(plan({ path: `lib/${name}`, content: name }), '--name', name);
    between();
    scene.git('merge', '-q', ...how, `agent/${name}`);
    return scene.commit(extra);
  };
  await land('forward', []);
  await land('merged', ['--no-ff', '--no-commit'], () => moveMain(scene));
  const middle = await land('squashed', ['--squash']);
  const stale = await land('moved', ['--squash'], () => moveMain(scene));
  await land('stowaway', ['--squash'], undefined, { stowaway: 'x' });
  scene.commit({ '.gate': null });
  scene.editPolicy((policy) => policy.signers.pop());

  const result = await scene.gate('audit');
  refused(result, 'surprise-file', 'receipt-mismatch');
  assert.equal(
    result.json.changes.map(({ id, status }) => `${id} ${status}`),
    ['forward verified', 'merged verified', 'squashed verified', 'moved stale', 'stowaway refused'],
  );
  assert.is(result.json.otherCommits, 7);
  assert.is(accepted(await scene.gate('audit', `${middle}..${stale}`)).changes.length, 1);
  refused(await scene.gate('audit', `${middle}..${stale}`, '--strict'), 'receipt-stale');
});

test('audit judges a whole change when the range starts inside it, and refuses one that was never signed', async (scene) => {
  const work = await scene.project().start();
  const middle = work.commit({ 'lib/add.sh': MENDED });
  refused(await scene.gate('audit', middle), 'receipt-missing', 'empty-change');
  accepted(await work.gate('attest'));
  assert.is(accepted(await scene.gate('audit', `${middle}..agent/add`)).changes[0].status, 'verified');
});

test.slow()(
  'a queue that blends a signed file is refused after "update branch" too, which is no unplanned work',
  async (scene) => {
    const padding = '#\n'.repeat(9);
    scene.project({ files: { 'lib/add.sh': padding + BROKEN }, policy: { agentEmails: ['tester@*'] } });
    await scene.change(plan({ path: 'lib/add.sh', replace: [{ old: 'echo 0', new: 'echo 5' }] }));
    moveMain(scene);
    await onChange(scene, 'merge', '-q', '--no-edit', 'main');
    accepted(await scene.gate('verify', 'agent/add', '--agents-only', '--branch', 'mine'));
    moveMain(scene, { 'lib/add.sh': `# theirs\n${padding}${BROKEN}` });
    await scene.onBranch('queue', () => scene.git('merge', '-q', '--no-edit', 'agent/add'));
    refused(await scene.gate('verify', 'queue', '--agents-only'), 'receipt-mismatch');
  },
);

test.slow()('a later change may edit the same file and land by a merge commit', async (scene) => {
  const start = scene.project({ contract: { failFirst: false } }).git('rev-parse', 'HEAD');
  await scene.change();
  scene.git('merge', '-q', 'agent/add');
  await scene.change(planRunning('# again'), '--name', 'again');
  scene.git('merge', '-q', '--no-ff', '--no-edit', 'agent/again');
  assert.is(accepted(await scene.gate('verify', 'main', '--agents-only', '--base', start)).changes.length, 2);
});

test('merge leaves a target alone that is being rebased', async (scene) => {
  await scene.project().change();
  moveMain(scene);
  scene.with({ GIT_SEQUENCE_EDITOR: 'echo break >' }).git('rebase', '-qi', 'HEAD~1');
  refused(await scene.gate('merge', 'add'), 'checkout-busy');
});

test.slow()('a shallow clone that lacks the signed base says so', async (scene) => {
  await scene.project().change();
  for (let count = 0; count < 3; count++) moveMain(scene);
  await onChange(scene, 'rebase', '-q', 'main');
  scene.git('clone', '-q', '--depth=2', '--no-single-branch', `file://${scene.dir}`, '../shallow');
  refused(await scene.at('../shallow').gate('verify', 'origin/agent/add'), 'history-incomplete');
});

test('attest signs nothing that audit would refuse under the policy at its base', async (scene) => {
  await scene.project().change();
  const attest = (who) => scene.onBranch('agent/add', () => who.gate('attest'));
  scene.editPolicy((_policy, contract) => Object.assign(contract, { checks: ['true'] }));
  accepted(await attest(scene));
  const successor = makeSigner('successor');
  const rotated = scene.with({ GATE_KEY: successor.pem });
  scene.editPolicy((policy) => Object.assign(policy, { signers: [successor.entry] }));
  const before = scene.state();
  assert.match(refused(await attest(rotated), 'policy-moved').detail, 'no valid signature');
  assert.is(scene.state(), before);
  await onChange(scene, 'merge', '-q', '--no-edit', 'main');
  accepted(await attest(rotated));
  accepted(await scene.gate('merge', 'add'));
  accepted(await scene.gate('audit', '--strict'));
});

test.slow()("once a change has landed by a merge commit, a person's merge may blend its files", async (scene) => {
  const padding = '#\n'.repeat(9);
  await scene
    .project({ files: { 'lib/add.sh': padding + BROKEN } })
    .change(plan({ path: 'lib/add.sh', content: padding + MENDED }));
  await scene.onBranch('mine', () => scene.commit({ 'lib/add.sh': `# mine\n${padding}${BROKEN}` }));
  const pushed = moveMain(scene);
  accepted(await scene.gate('merge', 'add'));
  scene.git('merge', '-q', '--no-edit', 'mine');
  assert.is(accepted(await scene.gate('verify', 'main', '--agents-only', '--base', pushed)).gated, true);
});

test.slow()(
  "an agent's empty commits and updates around a change pass a queue and an audit, and its other work does not",
  async (scene) => {
    scene.project({ policy: { agentEmails: ['tester@*'] } }).git('switch', '-qc', 'agent/add');
    const asQueue = () => scene.verify('--agents-only', '--branch', 'queue');
    const update = (...flags) => {
      scene.git('switch', '-q', 'main');
      moveMain(scene);
      scene.git('switch', '-q', 'agent/add');
      scene.git('merge', '-q', '--no-edit', ...flags, 'main');
    };
    scene.commit({}, 'Initial plan');
    refused(await asQueue(), 'plan-missing');
    update();
    scene.commit({}, 'Still thinking');
    accepted(await scene.gate('start', 'Make add add', '--here', '--file', 'lib/add.sh'));
    scene.commit({ 'lib/add.sh': MENDED });
    update();
    accepted(await scene.gate('attest'));
    scene.commit({}, 'Run the checks again');
    update();
    accepted(await asQueue());
    accepted(await scene.gate('audit', 'agent/add', '--strict'));

    update('--strategy=ours');
    const [ours, stray] = [scene.git('rev-parse', 'HEAD'), scene.commit({ stray: 'x' })];
    const result = await asQueue();
    refused(result, 'plan-missing');
    assert.equal(
      result.json.findings.map(({ commit }) => commit),
      [ours, stray],
    );
  },
);

test.slow()(
  'a queue must leave the signed files after an update that has the target as its first parent',
  async (scene) => {
    await scene.project().change();
    moveMain(scene);
    await scene.onBranch('reversed', () => scene.git('merge', '-q', '--no-edit', 'agent/add'));
    moveMain(scene);
    await scene.onBranch('queue', () => {
      scene.git('merge', '-q', '--no-commit', 'reversed');
      scene.commit({ 'lib/add.sh': `${MENDED}# slipped in\n` });
    });
    refused(await scene.gate('verify', 'queue', '--agents-only'), 'receipt-mismatch');
  },
);

test.run();
