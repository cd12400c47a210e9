import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { signAgain } from '../support/receipts.js';
import { MENDED, plan } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('gate update');

const QUICK = { contract: { failFirst: false } };
const OTHER = { 'lib/add.sh': 'add() { echo 1; }\n' };
const tip = (scene, branch = 'agent/add') => scene.git('rev-parse', branch);
const commandIn = ({ hint }, start) => new RegExp(`\`(${start}.*?)\``).exec(hint)[1];
const statuses = async (scene) => accepted(await scene.gate('audit')).changes.map(({ status }) => status);

/** A signed open plan, whose worktree is gone. */
async function signed(scene, files = { 'lib/add.sh': MENDED }, name = 'add', ...flags) {
  const started = await scene.gate(
    'start',
    `Make ${name} work`,
    '--name',
    name,
    ...flags,
    '--file',
    ...Object.keys(files),
  );
  const { worktree } = accepted(started);
  accepted(await scene.at(worktree).write(files).gate('attest', '--commit'));
  scene.git('worktree', 'remove', worktree);
}

async function stacked(scene) {
  await signed(scene.project(QUICK).withRemote());
  await signed(scene, { 'lib/b': 'b\n' }, 'next', '--base', 'agent/add');
  scene.git('push', '-q', 'origin', 'agent/add', 'agent/next');
}

function teammateOf(scene) {
  scene.git('clone', '-q', scene.remote, '../teammate');
  return scene.at('../teammate');
}

test('it fetches, merges and signs, once, and each commit says what it is', async (scene) => {
  await signed(scene.project().withRemote());
  scene.git('push', '-q', 'origin', 'agent/add');
  const teammate = teammateOf(scene);
  teammate.commit({ 'NOTES.txt': 'moved' });
  teammate.git('push', '-q');
  assert.is(accepted(await scene.gate('update', 'add', '--no-fetch')).updated, false);
  const { updated, push, target } = accepted(await scene.gate('update', 'add'));
  assert.equal([updated, push, target], [true, 'git push origin agent/add', 'origin/main']);
  assert.equal(scene.git('log', '--format=%s', '--first-parent', 'main..agent/add').split('\n'), [
    'Receipt: Make add work',
    'Merge origin/main into agent/add',
    'Receipt: Make add work',
    'Work: Make add work',
    'Plan: Make add work',
  ]);
  accepted(await scene.verify('--strict'));
  const before = scene.state();
  says(await scene.exec('gate', 'update', 'agent/add'), 'Up to date', 'Next: git push origin agent/add');
  assert.is(scene.state(), before);
});

test.slow()("after a reviewer's suggestion, the hint's one command signs again, in any clone", async (scene) => {
  await signed(scene.project().withRemote());
  scene.git('push', '-q', 'origin', 'agent/add');
  const reviewer = teammateOf(scene);
  reviewer.git('switch', '-q', 'agent/add');
  reviewer.commit({ 'lib/add.sh': `# Adds\n${MENDED}` }, 'Apply suggestion');
  reviewer.git('push', '-q');
  const command = commandIn(refused(await reviewer.gate('verify', 'origin/agent/add'), 'receipt-mismatch'), 'gate');
  accepted(await scene.exec('sh', '-c', `${command} && git push origin agent/add`));
  accepted(await scene.gate('verify', 'origin/agent/add'));

  reviewer.commit({ 'lib/add.sh': `# Sums\n${MENDED}` });
  const before = tip(reviewer);
  refused(await reviewer.gate('update'), 'branch-moved');
  assert.is(tip(reviewer), before);
});

test('a conflict is left open, and what the hint says finishes it', async (scene) => {
  await signed(scene.project({ files: { '.gitattributes': '*.sh conflict-marker-size=32\n' } }));
  scene.commit(OTHER);
  const result = await scene.gate('update', 'add');
  assert.is(refused(result, 'merge-conflict').path, 'lib/add.sh');
  const checkout = scene.at(result.json.worktree);
  assert.match(checkout.read('lib/add.sh'), '<<<<<<<');
  refused(await scene.gate('work', '--continue', 'add'), 'merge-conflict');
  const again = refused(await scene.gate('update', 'add'), 'merge-conflict');
  refused(await scene.gate('update', 'add', '--continue'), 'merge-conflict');
  says(await scene.exec('gate', 'update', 'add', '--abort'), 'Given up');
  assert.is(checkout.read('lib/add.sh'), MENDED);
  refused(await scene.gate('update', 'add', '--abort'), 'usage');
  refused(await scene.gate('update', 'add'), 'merge-conflict');
  scene.write({ '.git/hooks/pre-commit': `#!/bin/sh\ntouch ${scene.top}/ran\n` }, scene.dir, 0o755);
  checkout.write({ 'lib/add.sh': MENDED, 'NOTES.txt': 'unsaved' });
  says(await checkout.exec('sh', '-c', commandIn(again, 'gate')), 'Signed', '[uncommitted-work]');
  assert.equal([scene.has('../ran'), checkout.read('NOTES.txt')], [false, 'unsaved']);
  accepted(await scene.gate('merge', 'add'));
  assert.equal(await statuses(scene), ['verified']);
});

test.slow()(
  "a merge by hand may not drop the target's other edits, nor be part of a plan with content",
  async (scene) => {
    await signed(scene.project());
    await scene.change(plan(), '--name', 'whole');
    scene.commit({ ...OTHER, 'NOTES.txt': 'moved' });
    const before = scene.state();
    assert.match(refused(await scene.gate('update', 'whole'), 'merge-conflict').hint, 'gate run');
    assert.is(scene.state(), before);
    const byHand = (branch, files) =>
      scene.onBranch(branch, () => {
        scene.git('merge', '-q', '--no-commit', '-s', 'ours', 'main');
        scene.commit(files);
        return scene.gate('attest');
      });
    assert.is(refused(await byHand('agent/add', {}), 'surprise-file').path, 'NOTES.txt');
    refused(await byHand('agent/whole', { 'NOTES.txt': 'moved' }), 'history-unsupported', 'receipt-mismatch');
  },
);

test('a merge with an older commit of the target cannot undo its later work', async (scene) => {
  const older = scene.project().commit();
  scene.commit({ 'NOTES.txt': 'later' });
  await signed(scene);
  await scene.onBranch('agent/add', async () => {
    scene.git('checkout', older, '--', 'NOTES.txt');
    scene.git(
      'reset',
      '--hard',
      scene.git('commit-tree', scene.git('write-tree'), '-p', 'HEAD', '-p', older, '-m', 'Merge'),
    );
    refused(await scene.gate('attest'), 'history-unsupported');
  });
  await signAgain(scene, () => {});
  for (const result of [await scene.verify(), await scene.gate('audit', 'agent/add')])
    assert.ok(codesOf(result.json.findings).includes('history-unsupported'), result.text);
});

test.slow()("an unpushed update and a reviewer's commit come together as the hint says", async (scene) => {
  await signed(scene.project().withRemote());
  scene.commit({ 'NOTES.txt': 'moved' });
  scene.git('push', '-q', 'origin', 'main', 'agent/add');
  accepted(await scene.gate('update', 'add'));
  const reviewer = teammateOf(scene);
  reviewer.git('switch', '-q', 'agent/add');
  reviewer.commit({ 'lib/add.sh': `# Adds\n${MENDED}` });
  reviewer.git('push', '-q');
  const command = commandIn(refused(await scene.gate('update', 'add'), 'branch-moved'), 'git');
  accepted(
    await scene.exec('sh', '-c', `git switch agent/add && ${command} && gate update && git push origin agent/add`),
  );
});

test.slow()('a rebase keeps what was written in a merge, and drops no commit of a stranger', async (scene) => {
  await stacked(scene);
  await scene.onBranch('helper', () => scene.commit());
  await scene.onBranch('agent/add', async () => accepted(await scene.gate('attest')));
  await scene.onBranch('agent/next', () => {
    scene.git('merge', '-q', '--no-commit', '--no-ff', 'agent/add');
    scene.commit({ 'lib/b': 'by hand\n' });
    for (const name of ['mine', 'agent/mixed']) {
      scene.git('switch', '-qc', name, 'agent/next');
      scene.git('merge', '-q', '--no-edit', 'helper');
    }
  });
  accepted(await scene.gate('merge', 'add', '--squash'));
  const before = scene.state();
  refused(await scene.gate('update', 'mine'), 'usage');
  assert.is(refused(await scene.gate('update', 'mixed'), 'history-unsupported').commit, tip(scene, 'helper'));
  assert.is(scene.state(), before);
  const [own, landed] = [tip(scene, 'agent/next'), tip(scene, 'main')];
  scene.commit({ 'lib/b': 'theirs\n' });
  refused(await scene.gate('update', 'next'), 'merge-conflict');
  assert.is(accepted(await scene.gate('update', 'next', '--abort')).commit, own);
  scene.git('reset', '-q', '--hard', landed);
  accepted(await scene.gate('update', 'next'));
  assert.is(scene.git('show', 'agent/next:lib/b'), 'by hand');
  accepted(await scene.gate('merge', 'next'));
});

test.slow()(
  "a rebase neither hides a plan that was widened in a merge, nor takes another change for the branch's own",
  async (scene) => {
    await stacked(scene);
    await signed(scene, { 'lib/c': 'c\n', 'lib/add.sh': MENDED }, 'other');
    await scene.onBranch('agent/add', async () => accepted(await scene.gate('attest')));
    accepted(await scene.gate('merge', 'add', '--squash'));
    const own = tip(scene, 'agent/next');
    const updateAfter = async (branch, files) => {
      const commit = await scene.onBranch('agent/next', () => {
        scene.git('reset', '-q', '--hard', own);
        scene.git('merge', '-q', '--no-commit', '--no-ff', branch);
        return scene.commit(files);
      });
      const result = await scene.gate('update', 'next', '--no-fetch');
      assert.is(tip(scene, 'agent/next'), commit);
      return result;
    };
    refused(await updateAfter('agent/other', {}), 'several-plans');
    const wider = scene
      .git('show', 'agent/next:.gate/next/plan.json')
      .replace('"files": [', '"files": [{ "path": "lib/d" },');
    refused(await updateAfter('agent/add', { '.gate/next/plan.json': wider, 'lib/d': '' }), 'plan-changed');
  },
);

test('a merge driver that names a script of the branch is not run', async (scene) => {
  const files = { '.gitattributes': '*.sh merge=own\n', 'lib/driver': `touch ${scene.top}/ran\n` };
  await signed(scene.project({ files }));
  scene.git('config', 'merge.own.driver', 'sh lib/driver');
  scene.commit(OTHER);
  refused(await scene.gate('update', 'add'), 'merge-conflict');
  assert.not.ok(scene.has('../ran'));
});

test('a squashed parent is left behind, also by a teammate who has no record of it', async (scene) => {
  await stacked(scene);
  accepted(await scene.gate('merge', 'add', '--squash'));
  scene.commit({ '.gate': null });
  scene.git('push', '-q', 'origin', 'main', ':agent/add');
  const teammate = teammateOf(scene);
  const command = commandIn(refused(await teammate.gate('verify', 'origin/agent/next'), 'several-plans'), 'gate');
  const result = accepted(await teammate.gate(...command.split(' ').slice(1), 'next'));
  assert.equal([codesOf(result.notes), result.push], [['rebased'], 'git push --force-with-lease origin agent/next']);
  assert.is(teammate.git('worktree', 'list').split('\n').length, 1);
  accepted(await teammate.exec('sh', '-c', result.push));
  accepted(await teammate.gate('merge', 'next'));
  assert.equal(await statuses(teammate), ['verified', 'verified']);
  refused(await teammate.gate('update', 'next'), 'empty-change');
});

test.slow()('a teammate names the parent, since its policy is what counts', async (scene) => {
  await stacked(scene);
  const teammate = teammateOf(scene);
  const command = commandIn(refused(await teammate.gate('update', 'next'), 'several-plans'), 'gate');
  says(await teammate.exec('sh', '-c', command), 'Up to date');
  assert.is(accepted(await teammate.gate('verify', 'agent/next')).target, 'origin/agent/add');
});

test.slow()('a parent that has grown is merged, and one that was rebased but not pushed is followed', async (scene) => {
  await stacked(scene);
  scene.commit({ 'NOTES.txt': 'moved' });
  accepted(await scene.gate('update', 'add'));
  assert.is(accepted(await scene.gate('update', 'next')).push, 'git push origin agent/next');
  scene.git('push', '-q', 'origin', 'agent/add', 'agent/next');

  scene.commit({ 'NOTES.txt': 'moved again' });
  await scene.onBranch('agent/add', async () => {
    scene.git('rebase', '-q', 'main');
    accepted(await scene.gate('attest'));
  });
  assert.equal(codesOf(accepted(await scene.gate('update', 'next')).notes), ['rebased']);
  assert.is(accepted(await scene.gate('verify', 'agent/next', '--strict')).target, 'agent/add');
  for (const id of ['add', 'next']) accepted(await scene.gate('merge', id));
});

test('a rebase that meets a conflict is left open too', async (scene) => {
  await stacked(scene);
  accepted(await scene.gate('merge', 'add', '--squash'));
  scene.commit({ 'lib/b': 'theirs\n' });
  const { worktree } = (await scene.gate('update', 'next')).json;
  const again = refused(await scene.gate('update', 'next'), 'merge-conflict');
  const checkout = scene.at(worktree).write({ 'lib/b': 'both\n', 'NOTES.txt': 'unsaved' });
  for (const flag of ['--abort', '--continue'])
    assert.is(refused(await scene.gate('update', 'next', flag), 'checkout-busy').path, 'NOTES.txt');
  checkout.git('restore', 'NOTES.txt');
  accepted(await checkout.exec('sh', '-c', commandIn(again, 'gate')));
  accepted(await scene.gate('merge', 'next'));
});

test.slow()('neither a rebase nor a merge with conflicts overwrites an ignored file', async (scene) => {
  await stacked(scene);
  await signed(scene, { 'lib/add.sh': MENDED, 'lib/b': 'mine\n' }, 'other');
  accepted(await scene.gate('merge', 'add', '--squash'));
  scene.commit({ 'local/settings': 'for the team', 'lib/b': 'theirs\n' });
  scene.write({ '.git/info/exclude': 'local\n' });
  for (const id of ['next', 'other']) {
    scene.git('switch', '-q', `agent/${id}`);
    scene.write({ 'local/settings': 'the only copy' });
    assert.is(refused(await scene.gate('update'), 'checkout-busy').path, 'local/settings');
    assert.is(scene.read('local/settings'), 'the only copy');
  }
});

test.slow()('an ignored file in an ignored folder is in the way of a folder of its name', async (scene) => {
  scene.project({ ...QUICK, files: { '.gitignore': 'build/\n' } });
  await signed(scene, { 'lib/add.sh': MENDED });
  scene.write({ 'build/x/y': 'theirs' }).git('add', '-f', 'build');
  scene.commit({ 'lib/add.sh': 'in conflict\n' });
  scene.git('switch', '-q', 'agent/add');
  assert.is(refused(await scene.write({ 'build/x': 'mine' }).gate('update'), 'checkout-busy').path, 'build/x/y');
});

test.slow()(
  'an ignored file is in the way only of what the target brings, be that a file in place of its folder',
  async (scene) => {
    const files = { '.gitignore': '*.cfg\n', 'lib/own': 'own\n', 'conf/shared': 'shared\n' };
    scene.project({ ...QUICK, files });
    await signed(scene, { 'lib/add.sh': MENDED, 'lib/own': null });
    scene.write({ '.git/info/exclude': 'own\n' }).commit(OTHER);
    scene.git('switch', '-q', 'agent/add');
    refused(await scene.write({ 'lib/own': 'kept' }).gate('update'), 'merge-conflict');
    accepted(await scene.gate('update', '--abort'));
    scene.git('worktree', 'add', '-q', '../main', 'main');
    scene.at('../main').write({ conf: null }).commit({ conf: 'a file' });
    assert.is(refused(await scene.write({ 'conf/my.cfg': 'mine' }).gate('update'), 'checkout-busy').path, 'conf');
  },
);

test.slow()(
  'a rebase drops no commit that forks from the parent, and leaves a change alone that has landed',
  async (scene) => {
    await stacked(scene);
    scene.git('branch', 'helper', 'agent/add');
    const stray = await scene.onBranch('helper', () => scene.commit());
    scene.git('branch', 'agent/mixed', 'agent/next');
    await scene.onBranch('agent/mixed', () => scene.git('merge', '-q', '--no-edit', 'helper'));
    accepted(await scene.gate('merge', 'add', '--squash'));
    assert.is(refused(await scene.gate('update', 'mixed'), 'history-unsupported').commit, stray);
    scene.git('checkout', 'agent/next', '--', 'lib/b', '.gate/next');
    scene.commit();
    scene.commit({ 'lib/b': 'later\n' });
    const before = scene.state();
    refused(await scene.gate('update', 'next'), 'empty-change');
    assert.is(scene.state(), before);
  },
);

test.slow()('a change on a fork gets what the fork has, and what its target has', async (scene) => {
  await signed(scene.project(QUICK).withRemote());
  scene.git('clone', '-q', '--bare', scene.remote, '../fork.git');
  scene.git('remote', 'add', 'fork', `${scene.top}/fork.git`);
  scene.git('push', '-qu', 'fork', 'agent/add');
  const teammate = teammateOf(scene);
  teammate.git('fetch', '-q', `${scene.top}/fork.git`, 'agent/add:agent/add');
  for (const name of ['add', 'agent/add']) {
    const moved = teammate.commit({ 'NOTES.txt': name });
    teammate.git('push', '-q');
    const suggested = await teammate.onBranch('agent/add', () => {
      teammate.git('pull', '-q', '--ff-only', `${scene.top}/fork.git`, 'agent/add');
      return teammate.commit({ 'lib/add.sh': `# ${name}\n${MENDED}` });
    });
    teammate.git('push', '-q', `${scene.top}/fork.git`, 'agent/add');
    accepted(await scene.exec('sh', '-c', accepted(await scene.gate('update', name)).push));
    assert.is(scene.git('rev-list', moved, suggested, '^agent/add'), '');
  }
});

test('with no key, an unknown name or a remote out of reach, nothing is lost', async (scene) => {
  await signed(scene.project().withRemote());
  scene.commit({ 'NOTES.txt': 'moved' });
  scene.git('remote', 'set-url', 'origin', `${scene.top}/gone`);
  const before = scene.state();
  refused(await scene.with({ GATE_KEY_FILE: '/nowhere' }).gate('update', 'add'), 'key-missing');
  refused(await scene.gate('update', 'other'), 'usage');
  refused(await scene.gate('update'), 'usage');
  assert.is(scene.state(), before);
  assert.equal(codesOf(accepted(await scene.gate('update', 'add')).notes), ['git-failed']);
});

test.run();
