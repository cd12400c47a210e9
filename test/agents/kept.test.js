import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { ADD_TEST, MENDED } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { situations, until } from '../support/situations.js';

const test = situations('no work is lost');
const sandboxed = test.needs('bubblewrap');

const MEND = `printf %s '${MENDED}' > lib/add.sh`;
const NEW = ['Make add add', '--name', 'add', '--file', 'lib/add.sh'];
const AGAIN = ['--continue', 'add'];

const start = (scene, script, flags = NEW) =>
  scene.launch('gate', ['work', ...flags, '--json', '--', 'sh', '-c', script]).ended.then(withJson);
const whyKept = (result) => accepted(result).notes.find(({ code }) => code === 'work-kept')?.message;
const checkoutOf = (scene) => scene.at(/^worktree (.*\/add)$/m.exec(scene.git('worktree', 'list', '--porcelain'))[1]);

for (const path of ['lib/add.sh', 'ideas.txt']) {
  test(`an edit of ${path} made while the tests run is kept`, async (scene) => {
    const waiting = `touch ${scene.top}/testing; until [ -e ${scene.top}/edited ]; do sleep 0.05; done\n`;
    scene.project({ files: { 'spec/add.sh': waiting + ADD_TEST } }).write({ '.git/info/exclude': 'ideas.txt\n' });
    const working = start(scene, MEND);
    await until(() => scene.has('../testing'), 'the tests');
    const checkout = checkoutOf(scene).write({ [path]: `${MENDED}# mine\n` });
    scene.write({ '../edited': '' });
    assert.match(whyKept(await working), `edits that were made meanwhile: ${path}`);
    assert.match(checkout.read(path), '# mine');
  });
}

const SIDE_WORK = {
  'a tagged commit': ['git commit -q --allow-empty -m Idea; git tag idea; git reset -q HEAD~', 'a tag'],
  'a commit on a detached HEAD': [
    'git switch -q --detach; git commit -q --allow-empty -m Idea; git switch -q -',
    'commits',
  ],
  'a commit on its own main': ['git switch -q main; git commit -q --allow-empty -m Idea; git switch -q -', 'commits'],
};

for (const [name, [script, reason]] of Object.entries(SIDE_WORK)) {
  sandboxed(`an agent's work beside the branch is kept, also after --continue: ${name}`, async (scene) => {
    scene.project({ contract: { sandbox: 'required' } });
    assert.match(whyKept(await start(scene, `${script}; ${MEND}`)), reason);
    scene.commit({ 'NOTES.txt': 'moved on\n' }, 'Move on');
    refused(await scene.gate('discard', 'add'), 'checkout-busy');
    const again = await start(
      scene,
      'git log --all --reflog --oneline | grep -q Idea && git log -1 main | grep -q "Move on"',
      AGAIN,
    );
    assert.match(whyKept(again), reason);
  });
}

test.slow('bubblewrap')(
  "a person's rewrite of the branch between two runs is no reason to keep the checkout",
  async (scene) => {
    scene.project({ contract: { sandbox: 'required' } }).git('tag', 'v1');
    refused(await start(scene, `${MEND}; git commit -qam Mend; exit 1`), 'agent-failed');
    checkoutOf(scene).git('commit', '-q', '--amend', '-m', 'Reworded');
    assert.is(accepted(await start(scene, 'true', AGAIN)).worktree, undefined);
  },
);

for (const sandbox of ['required', 'off']) {
  sandboxed(`a commit, a tag or a stash in a submodule is kept, with the sandbox ${sandbox}`, async (scene) => {
    const library = scene.at('../library').repository({ a: 'a\n' });
    library.git('tag', 'v1');
    scene.project({ contract: { sandbox } }).git('submodule', '-q', 'add', library.dir, 'vendor');
    scene.commit();
    const scripts = [
      'git commit -q --allow-empty -m Idea; git branch idea; git checkout -q HEAD~',
      'git tag mine',
      'echo b > a; git stash -q',
      ':',
    ];
    const reasons = [];
    for (const [index, script] of scripts.entries())
      reasons.push(whyKept(await start(scene, `${MEND}; cd vendor; ${script}`, NEW.with(2, `n${index}`))));
    assert.equal(reasons, [
      ...Array(3).fill('the checkout is kept, because it holds work inside a submodule'),
      undefined,
    ]);
  });
}

test('discard leaves an agent without a sandbox at its work', async (scene) => {
  const flag = join(scene.top, 'working');
  const working = start(scene.project(), `touch ${flag}; while [ -e ${flag} ]; do sleep 0.05; done; ${MEND}`);
  await until(() => scene.has(flag), 'the agent');
  const discarded = await scene.gate('discard', 'add');
  scene.write({ '../working': null });
  accepted(await working);
  assert.match(refused(discarded, 'checkout-busy').message, 'an agent at work');
});

test("the agent's PATH leads to its own checkout, where the user's led to theirs", async (scene) => {
  scene.project().write({ 'lib/bin/where': '#!/bin/sh\necho "$0"\n' }, scene.dir, 0o755).commit();
  const active = scene.with({ PATH: `${scene.dir}/lib/bin:${scene.env.PATH}` });
  accepted(await start(active, `test "$(where)" = "$PWD/lib/bin/where" && ${MEND}`));
});

test.run();
