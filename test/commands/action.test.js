import * as assert from 'uvu/assert';
import { act, forgeCheckout, pullRequest } from '../support/action.js';
import { accepted, blocked, says } from '../support/expect.js';
import { serve } from '../support/model-server.js';
import { signAgain } from '../support/receipts.js';
import { node } from '../support/samples.js';
import { makeSigner } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the GitHub Action');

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
    const page = /^\/repos\/team\/app\/issues\/7\/comments\?.*&page=(\d)$/.exec(url)?.[1];
    if (page) return { body: comments.slice(100 * (page - 1), 100 * page) };
    const id = method === 'POST' ? comments.length : Number(/issues\/comments\/(\d+)$/.exec(url)[1]);
    comments[id] = { id, ...body, user: { type: 'Bot' } };
    return { status: 201, body: comments[id] };
  });
  const runner = forgeCheckout(scene, 'agent/add').runner.with({
    GITHUB_API_URL: origin,
  });
  const actWith = (inputs) =>
    act(runner, 'pull_request', pullRequest(scene, 'agent/add'), { comment: 'true', ...inputs });
  const fromFork = await actWith({ token: 'reader' });
  accepted(fromFork);
  says(fromFork, 'the comment was not written', '403');
  accepted(await actWith({ token: 'writer' }));
  blocked(await actWith({ token: 'writer', strict: 'true' }), 'receipt-stale');
  assert.equal([comments.length, comments[0].body], [101, '<!-- plangate -->']);
  assert.match(comments[100].body, /^<!-- plangate -->\n### .* not accepted/);
});

test('shards write their files, and the job after them gives the verdict and the status', async (scene) => {
  const { files, code, tests } = node();
  scene.repository({ ...files, ...code('x + 1', ''), ...tests(['adds', 'inc', 2, 3]) }).commit({ 'NOTES.txt': '' });
  await scene.onBranch('fix', () => scene.commit({ 'NOTES.txt': 'more' }));
  const { origin, requests } = await serve(scene, () => ({ body: [] }));
  const runner = forgeCheckout(scene, 'fix').runner.with({ GITHUB_API_URL: origin });
  const job = (shard) => act(runner, 'pull_request', pullRequest(scene, 'fix'), { shard, status: 'true' });
  accepted(await job('1/2'));
  blocked(await job('combine'), 'shard-missing');
  accepted(await job('2/2'));
  says(await job('combine'), 'Accepted: fix', '2 tests pass');
  assert.equal(
    requests.filter(({ method }) => method === 'POST').map(({ body }) => body.state),
    ['pending', 'pending', 'failure', 'pending', 'pending', 'success'],
  );
  assert.is(requests.at(-1).body.context, 'plangate/main');
});

test.run();
