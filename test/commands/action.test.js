import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultLoaders } from 'cosmiconfig';
import * as assert from 'uvu/assert';
import { accepted, blocked, says } from '../support/expect.js';
import { serve } from '../support/model-server.js';
import { signAgain } from '../support/receipts.js';
import { node } from '../support/samples.js';
import { makeSigner, PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the GitHub Action');

/** As actions/checkout leaves it: one synthetic merge at depth 1, and no branch. */
function forgeCheckout(scene, branch, folder = 'runner') {
  scene.git('config', 'uploadpack.allowAnySHA1InWant', 'true');
  const merge = scene.git(
    'commit-tree',
    '-p',
    'main',
    '-p',
    branch,
    '-m',
    'Merge',
    scene.git('merge-tree', '--write-tree', 'main', branch),
  );
  scene.git('update-ref', 'refs/pull/1/merge', merge);
  const runner = scene.at(`../${folder}`).repository();
  runner.git('remote', 'add', 'origin', `file://${scene.dir}`);
  runner.git('fetch', '-q', '--depth=1', 'origin', '+refs/pull/1/merge:refs/remotes/pull/1/merge');
  runner.git('checkout', '-q', '--detach', merge);
  return { runner, merge };
}

/** Runs the command that action.yml has, with the variables that it sets. */
function act(runner, eventName, event, inputs = {}) {
  const action = defaultLoaders['.yaml']('action.yml', readFileSync(join(PROJECT, 'action.yml'), 'utf8'));
  const step = action.runs.steps.at(-1);
  const values = Object.entries(step.env).map(([name, expression]) => {
    const input = expression.match(/(?<=inputs\.)[\w-]+/g).at(-1);
    return [name, inputs[input] ?? action.inputs[input].default];
  });
  const forge = {
    GITHUB_ACTION_PATH: PROJECT,
    GITHUB_EVENT_NAME: eventName,
    GITHUB_EVENT_PATH: runner.input({ [eventName]: event }),
    GITHUB_STEP_SUMMARY: join(runner.top, 'summary'),
  };
  return runner.with({ ...Object.fromEntries(values), ...forge, GATE_KEY_FILE: '/nowhere' }).exec('sh', '-c', step.run);
}

const pullRequest = (scene, ref) => ({
  head: { ref, sha: scene.git('rev-parse', ref) },
  base: { ref: 'main', sha: scene.git('rev-parse', 'main~1') },
});

test("a pull request's real tip is judged under the policy at the target's tip", async (scene) => {
  await scene.project().change();
  scene.commit({ 'NOTES.txt': 'moved' });
  accepted(
    await act(forgeCheckout(scene, 'agent/add').runner, 'pull_request', pullRequest(scene, 'agent/add'), {
      rerun: 'true',
    }),
  );
  assert.match(scene.read('../summary'), /accepted[\s\S]*Make add add[\s\S]*Rerun/);
  scene.editPolicy((policy) => policy.signers.pop());
  const result = await act(
    forgeCheckout(scene, 'agent/add', 'later').runner,
    'pull_request',
    pullRequest(scene, 'agent/add'),
  );
  blocked(result, 'signature-invalid', '::error file=.gate/add/receipt.json');
});

test('with no policy, every pull request is inspected', async (scene) => {
  const { files, code, tests } = node();
  scene.repository({ ...files, ...code('x + 1', ''), ...tests(['adds', 'inc', 2, 3]) }).commit({ 'NOTES.txt': '' });
  scene.git('switch', '-qc', 'fix');
  scene.commit({ ...code('x * x + x', ''), ...tests(['keeps', 'inc', -1, 0]) });
  blocked(
    await act(forgeCheckout(scene, 'fix').runner, 'pull_request', pullRequest(scene, 'fix')),
    'test-retired',
    '::error',
  );
  assert.match(scene.read('../summary'), /not accepted[\s\S]*adds/);
});

test("a person's branch passes, whatever its name, unless agents-only is off", async (scene) => {
  const name = '$(id>ran);x';
  scene.project().commit();
  await scene.onBranch(name, () => scene.commit({ anything: 'x' }));
  const { runner } = forgeCheckout(scene, name);
  accepted(await act(runner, 'pull_request', pullRequest(scene, name)));
  blocked(await act(runner, 'pull_request', pullRequest(scene, name), { 'agents-only': 'false' }), 'plan-missing');
  blocked(await act(runner, 'pull_request', pullRequest(scene, name), { strict: 'yes' }), 'usage');
  blocked(await act(runner, 'pull_request_target', pullRequest(scene, name)), 'usage');
  assert.not.ok(runner.has('ran'));
});

test('a merge queue entry answers for every entry below it', async (scene) => {
  await scene.project().change();
  await signAgain(scene, () => {}, makeSigner('stranger'));
  const entryOnTopOf = async (below, folder) => {
    await scene.onBranch(folder, () => {
      scene.git('merge', '-q', '--no-ff', '--no-edit', below);
      scene.commit({ mine: 'x' });
    });
    return act(forgeCheckout(scene, folder, folder).runner, 'merge_group', {
      head_sha: scene.git('rev-parse', folder),
      base_sha: scene.git('rev-parse', `${folder}~1`),
      base_ref: 'refs/heads/main',
      head_ref: 'refs/heads/gh-readonly-queue/main/pr-2',
    });
  };
  says(await entryOnTopOf('agent/add~1', 'signed'), 'Accepted: add');
  blocked(await entryOnTopOf('agent/add', 'forged'), 'signature-invalid');
});

test('one comment is kept up to date, and a token that may not write costs only the comment', async (scene) => {
  await scene.project().change();
  scene.commit({ 'NOTES.txt': 'moved' });
  const others = Array.from({ length: 100 }, (_, id) => ({
    id,
    body: '<!-- plangate -->',
    user: { type: 'User', login: 'someone' },
  }));
  const comments = others.map((comment, id) => (id === 0 ? comment : { ...comment, body: 'Nice' }));
  const { origin } = await serve(scene, ({ method, url, headers, body }) => {
    if (url === '/user' || (method !== 'GET' && headers.authorization !== 'Bearer writer'))
      return { status: 403, body: {} };
    const page = /^\/repos\/team\/app\/issues\/7\/comments\?per_page=100&page=(\d)$/.exec(url)?.[1];
    if (page) return { body: comments.slice(100 * (page - 1), 100 * page) };
    const id = method === 'POST' ? comments.length : Number(/issues\/comments\/(\d+)$/.exec(url)[1]);
    comments[id] = { id, ...body, user: { type: 'Bot' } };
    return { status: 201, body: comments[id] };
  });
  const runner = forgeCheckout(scene, 'agent/add').runner.with({
    GITHUB_API_URL: origin,
    GITHUB_REPOSITORY: 'team/app',
  });
  const actWith = (inputs) =>
    act(runner, 'pull_request', { ...pullRequest(scene, 'agent/add'), number: 7 }, { comment: 'true', ...inputs });
  const fromFork = await actWith({ token: 'reader' });
  accepted(fromFork);
  says(fromFork, 'the comment was not written', '403');
  accepted(await actWith({ token: 'writer' }));
  blocked(await actWith({ token: 'writer', strict: 'true' }), 'receipt-stale');
  assert.equal([comments.length, comments[0].body], [101, '<!-- plangate -->']);
  assert.match(comments[100].body, /^<!-- plangate -->\n### .* not accepted/);
});

test.run();
