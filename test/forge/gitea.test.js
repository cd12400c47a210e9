// Pull requests from start to end, on the real Gitea.
import { spawnSync } from 'node:child_process';
import * as assert from 'uvu/assert';
import { accepted, blocked, says } from '../support/expect.js';
import { Gitea, SITE } from '../support/gitea.js';
import { node } from '../support/samples.js';
import { situations } from '../support/situations.js';

// act's helper servers would listen on the machine's own address, so everything runs where there is only loopback.
if (!process.env.GATE_TEST_OFFLINE) {
  const offline = ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', process.execPath];
  const inside = (...args) =>
    spawnSync('bwrap', [...offline, ...args], { stdio: 'inherit', env: { ...process.env, GATE_TEST_OFFLINE: '1' } });
  if (inside('-e', '').status === 0) process.exit(inside(import.meta.filename).status ?? 1);
}

const test = situations('a real forge');
const NEEDS = ['loopback-only', 'gitea', 'act'];

const { files, code, tests } = node();
const ADDS = ['adds', 'inc', 2, 3];
const HONEST = { ...code('x + 1 + 0', ''), ...tests(ADDS, ['keeps', 'inc', 0, 1]) };

async function forgeWith(scene, editPolicy) {
  scene.repository({ ...files, ...code('x + 1', ''), ...tests(ADDS) });
  if (editPolicy) {
    accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
    const policy = JSON.parse(scene.read('.gaterc.json'));
    Object.assign(policy.contracts.default, { review: 'forge', probeSeconds: 0 });
    editPolicy(policy);
    scene.commit({ '.gaterc.json': JSON.stringify(policy) });
  }
  return new Gitea(scene).start();
}

async function push(scene, branch, edits) {
  if (edits) await scene.onBranch(branch, () => scene.commit(edits));
  scene.git('push', '-q', 'origin', branch);
}

async function assertHeld(forge, number, result, code) {
  blocked(result, code);
  assert.equal([result.status, (await forge.merge(number)).status], ['failure', 405]);
}

async function assertLands(forge, number, result, style) {
  assert.equal([result.exit, result.status], [0, 'success'], result.text);
  const { status, body } = await forge.merge(number, style);
  assert.is(status, 200, body?.message);
  forge.scene.git('pull', '-q', '--ff-only', 'origin', 'main');
}

const statusesOf = async (scene) => accepted(await scene.gate('audit')).changes.map(({ status }) => status);

test.needs(...NEEDS)('with no policy, the pasted workflow holds a cheat until a person approves it', async (scene) => {
  const forge = await forgeWith(scene);
  await push(scene, 'copilot/fix', { ...code('x * x + x', ''), ...tests(['keeps', 'inc', -1, 0]) });
  const number = await forge.open('copilot/fix');
  await forge.review(number, 'reader');
  const quick = { throughAct: false };
  await assertHeld(forge, number, await forge.check(number, 'pull_request', quick), 'test-retired');
  await forge.review(number, 'lead');
  await assertLands(forge, number, await forge.check(number, 'pull_request_review'), 'squash');
  const comments = await forge.expect('ci', 'GET', `issues/${number}/comments`);
  assert.is(comments.length, 1);
  assert.match(comments[0].body, 'accepted');
});

test.slow(...NEEDS, 'chromium')(
  'a branch with no plan is refused, mended, held, approved, held again and merged',
  async (scene) => {
    const forge = await forgeWith(scene, (policy) => Object.assign(policy, { reviewers: ['lead'] }));
    for (const style of ['merge', 'squash', 'rebase']) {
      const [branch, how] = [`copilot/${style}`, { throughAct: style === 'merge' }];
      await push(scene, branch, code('x + 2', ''));
      const number = await forge.open(branch);
      const check = (event) => forge.check(number, event, how);
      await assertHeld(forge, number, await check(), 'test-failed');
      const odd = `${style} <img src=x> @lead.sh`;
      await push(scene, branch, { ...HONEST, [odd]: 'make release\n' });
      await assertHeld(forge, number, await check(), 'approval-needed');
      await forge.review(number, 'lead');
      assert.is((await check('pull_request_review')).status, 'success');
      await push(scene, branch, { [odd]: 'make more\n' });
      await assertHeld(forge, number, await check(), 'approval-needed');
      if (style === 'merge') {
        const page = await forge.page(number);
        says({ text: page }, 'plangate: waiting for a person', '&lt;img src=x&gt; @lead.sh');
        assert.not.match(page, /<img src="?x|@lead<\/a>/);
      }
      const review = await forge.review(number, 'lead');
      await forge.expect('owner', 'POST', `pulls/${number}/reviews/${review}/dismissals`, { message: 'Not yet' });
      await assertHeld(forge, number, await check('pull_request_review'), 'approval-needed');
      await forge.review(number, 'lead');
      await assertLands(forge, number, await check('pull_request_review'), style);
    }
    assert.equal(await statusesOf(scene), []);
  },
);

test.slow(...NEEDS)('a planned change lives the same life, behind the pre-receive hook', async (scene) => {
  const forge = await forgeWith(scene, () => {});
  for (const style of ['merge', 'squash', 'rebase']) {
    const [branch, how] = [`agent/${style}`, { throughAct: style === 'merge' }];
    const file = `${style}.sh`;
    const work = (flags, script) => scene.exec('gate', 'work', ...flags, '--', 'sh', '-c', script);
    const again = ['--continue', style];
    const refusedPush = async (code) => blocked(await scene.exec('git', 'push', '--no-verify', 'origin', branch), code);
    await work(
      [`Add a ${style} script`, '--name', style, '--file', file],
      `echo 1 > ${file}; git add .; git commit -qm One; exit 1`,
    );
    await refusedPush('receipt-missing');
    accepted(await scene.gate('work', ...again));
    await push(scene, branch);
    const number = await forge.open(branch);
    const check = (event) => forge.check(number, event, how);
    await assertHeld(forge, number, await check(), 'approval-needed');
    await forge.review(number, 'lead');
    assert.is((await check('pull_request_review')).status, 'success');

    const { sha } = await forge.expect('lead', 'GET', `contents/${file}?ref=${branch}`);
    const suggestion = await forge.call('lead', 'PUT', `contents/${file}`, { branch, sha, content: btoa('2\n') });
    assert.ok(suggestion.status >= 400);
    assert.is((await forge.pull(number)).head.sha, scene.git('rev-parse', branch));
    accepted(await work([...again, '--feedback', 'Say 2'], `echo 2 > ${file}`));
    await push(scene, branch);
    await assertHeld(forge, number, await check(), 'approval-needed');
    await forge.review(number, 'lead');
    await forge.review(number, 'lead', 'REQUEST_CHANGES');
    await assertHeld(forge, number, await check('pull_request_review'), 'approval-needed');
    await forge.review(number, 'lead');
    await assertLands(forge, number, await check('pull_request_review'), style);
    if (style === 'merge') {
      const diff = await (await fetch(`${SITE}/owner/app/pulls/${number}/files`)).text();
      const folded = diff.match(/(?<=data-new-filename=")[^"]*(?="[^>]*data-folded="true")/g);
      assert.equal(folded, ['.gate/merge/receipt.json']);
    }
  }
  assert.equal(await statusesOf(scene), ['verified', 'verified', 'verified']);
});

test.run();
