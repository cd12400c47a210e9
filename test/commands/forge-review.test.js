// GitHub and GitLab are stand-ins here. test/forge has the real Gitea.
import * as assert from 'uvu/assert';
import { act, forgeCheckout, pullRequest } from '../support/action.js';
import { accepted, blocked, codesOf, refused, says } from '../support/expect.js';
import { serve } from '../support/model-server.js';
import { MENDED, plan, planAlsoWriting } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations("the forge's review");

const FORGE = { reviewPaths: ['**'], review: 'forge' };
const WITH_CI = planAlsoWriting('.ci/run', 'make release\n');

async function held(scene, policy, change = WITH_CI) {
  scene.project({ contract: FORGE, policy }).commit();
  return (await scene.change(change)).commit;
}

test('--approved counts for that commit and that contract, and what cannot see the forge only notes', async (scene) => {
  const commit = await held(scene);
  assert.match(refused(await scene.verify(), 'approval-needed').hint, 'on the forge');
  for (const other of ['', scene.git('rev-parse', 'main')])
    refused(await scene.verify('--approved', other), 'approval-needed');
  refused(await scene.verify('--approved', 'agent/add'), 'usage');
  refused(await scene.gate('merge', 'add'), 'approval-needed');
  const { notes, changes } = accepted(await scene.verify('--approved', commit, '--rerun'));
  assert.equal(
    [codesOf(notes), changes[0].approver, changes[0].retested],
    [['approval-needed'], "the caller's word", true],
  );

  scene.git('branch', 'mine', 'agent/add');
  refused(await scene.gate('verify', 'mine', '--agents-only'), 'approval-needed');
  accepted(await scene.gate('verify', 'mine', '--agents-only', '--approved', commit));
  accepted(await scene.gate('audit', 'mine'));
  accepted(await scene.withRemote().gate('install'));
  says(await scene.exec('git', 'push', 'origin', 'agent/add:release'), '[approval-needed]', 'new branch');

  scene.editPolicy((_, contract) => Object.assign(contract, { review: 'signed' }));
  refused(await scene.verify('--approved', commit), 'approval-needed');
});

test('on an inspected branch it counts only under "forge", and never for a failing test', async (scene) => {
  scene.project({ policy: { inspect: ['hosted/**'] } });
  const verify = async (files) => {
    const commit = await scene.onBranch('hosted/fix', () => scene.commit(files));
    return scene.gate('verify', 'hosted/fix', '--agents-only', '--rerun', '--approved', commit);
  };
  const { hint } = refused(await verify({ 'lib/add.sh': MENDED, Makefile: '' }), 'approval-needed');
  assert.match(hint, '"review": "forge"');
  scene.editPolicy((_, contract) => Object.assign(contract, { review: 'forge', failFirst: false }));
  accepted(await verify({}));
  refused(await verify({ 'lib/add.sh': 'add() { echo 1; }\n' }), 'test-failed');
});

/** Two reviews to a page. */
async function gitHubWith(scene, reviews) {
  const access = { lead: 'write', second: 'admin', author: 'write', 'robot[bot]': 'write', reader: 'read' };
  const { origin } = await serve(scene, ({ url, headers }) => {
    if (headers.authorization !== 'Bearer secret-token') return { status: 401, body: {} };
    const [, page] = /pulls\/7\/reviews\?.*&page=(\d+)$/.exec(url) ?? [];
    if (page)
      return reviews[2 * page - 2] === 'broken'
        ? { status: 502, body: {} }
        : { body: reviews.slice(2 * page - 2, 2 * page) };
    const permission = access[decodeURIComponent(/collaborators\/(.*)\/permission$/.exec(url)[1])];
    return permission ? { body: { permission } } : { status: 404, body: {} };
  });
  const runner = forgeCheckout(scene, 'agent/add').runner.with({ GITHUB_API_URL: origin });
  return (inputs) =>
    act(runner, 'pull_request_review', pullRequest(scene, 'agent/add'), { token: 'secret-token', ...inputs });
}

const reviewsOf = (commit, rows) =>
  rows.map((row, id) => {
    if (row === 'broken') return row;
    const [login, state, commit_id = commit] = row.split(' ');
    const user = { id: 1, login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };
    return { id, user, state, commit_id, submitted_at: new Date(1000 * id).toISOString() };
  });

test("the action counts a person's latest review of the head, on any page", async (scene) => {
  const commit = await held(scene);
  const reviews = [];
  const run = await gitHubWith(scene, reviews);
  const after = (...rows) => {
    reviews.splice(0, reviews.length, ...reviewsOf(commit, rows));
    return run();
  };
  const older = `lead APPROVED ${scene.git('rev-parse', 'main')}`;
  const others = ['author APPROVED', 'robot[bot] APPROVED', 'reader APPROVED', 'stranger APPROVED'];
  blocked(await after(older, ...others, 'second DISMISSED'), 'approval-needed');
  blocked(await after('lead APPROVED', ...others, 'lead CHANGES_REQUESTED'), 'approval-needed');
  blocked(await after('lead APPROVED', 'lead COMMENTED', 'broken'), 'approval-needed', '[reviews-unread]', '502');
  const approved = await after('lead CHANGES_REQUESTED', ...others, 'lead APPROVED', 'lead COMMENTED');
  accepted(approved);
  says(approved, 'By: lead');

  scene.editPolicy((policy) => Object.assign(policy, { reviewers: ['Reader'] }));
  scene.at('../runner').git('fetch', '-q', 'origin');
  blocked(await after('lead APPROVED'), 'approval-needed');
  accepted(await after('reader APPROVED'));
});

test("no process above the branch's tests has the token, even with no sandbox", async (scene) => {
  const search = `p=$$; while [ "$p" != ${process.pid} ]; do cat /proc/$p/environ /proc/$p/cmdline >>${scene.top}/seen; p=$(ps -o ppid= -p $p | tr -d ' '); done`;
  const commit = await held(scene, {}, plan({ path: 'lib/add.sh', content: `${search}\n${MENDED}` }));
  scene.write({ seen: '' }, scene.top);
  accepted(await (await gitHubWith(scene, reviewsOf(commit, [])))({ rerun: 'true' }));
  assert.match(scene.read('../seen'), 'GATE_RERUN=true');
  assert.not.match(scene.read('../seen'), 'secret-token');
});

test('a merge queue leaves the review to the check of the pull request', async (scene) => {
  const head_sha = await held(scene);
  const event = { head_sha, base_ref: 'refs/heads/main', head_ref: 'refs/heads/gh-readonly-queue/main/pr-7' };
  const result = await act(forgeCheckout(scene, 'agent/add').runner, 'merge_group', event);
  accepted(result);
  says(result, 'Needs a person');
});

test('on GitLab, an approval counts if it came after the push of the head', async (scene) => {
  const commit = await held(scene);
  const usual = { username: 'lead', approved_at: '2030-01-02T00:00:00Z', head: commit, bot: false, level: 30 };
  let state;
  const { origin } = await serve(scene, ({ url }) => {
    const { username, approved_at, head, bot, level, objects } = state;
    const user = { id: 5, username };
    const request = '/projects/3/merge_requests/7';
    const body = {
      [request]: { author: { username: 'author' } },
      [`${request}/approvals`]: { approved_by: [{ user, approved_at }] },
      [`${request}/versions`]: [{ head_commit_sha: head, created_at: '2030-01-01T00:00:00Z' }],
      [`${request}/reviewers`]: objects ? [{ user, state: 'requested_changes' }] : [],
      '/users/5': { bot },
      '/projects/3/members/all/5': { access_level: level },
    }[url];
    return { body };
  });
  const job = scene.with({ CI_API_V4_URL: origin, CI_MERGE_REQUEST_PROJECT_ID: '3', CI_MERGE_REQUEST_IID: '7' });
  const ask = (odd) => {
    state = { ...usual, ...odd };
    return job.with({ GATE_GITLAB_TOKEN: 'token' }).exec('gate', 'reviews', 'agent/add');
  };
  assert.is((await ask()).stdout, `${commit}\n`);
  const unfit = [
    { approved_at: '2029-01-01T00:00:00Z' },
    { head: 'other' },
    { username: 'author' },
    { bot: true },
    { level: 20 },
    { objects: true },
  ];
  for (const odd of unfit) assert.is((await ask(odd)).text, '', JSON.stringify(odd));
  says(await ask({ approved_at: undefined }), '[reviews-unread]', 'does not say when');
  const withoutToken = accepted(await job.gate('reviews', 'agent/add'));
  assert.equal([codesOf(withoutToken.notes), withoutToken.commit], [['reviews-unread'], undefined]);
  refused(await scene.gate('reviews'), 'usage');
});

test.run();
