import { spawn } from 'node:child_process';
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, blocked, codesOf, refused, says } from '../support/expect.js';
import { MENDED, planAlsoWriting } from '../support/sample.js';
import { situations, until } from '../support/situations.js';
import { sshKeyIn } from '../support/ssh.js';

const test = situations("a person's approval");
const withSsh = test.needs('ssh-keygen');

const APPROVAL = '.gate/add/approval.json';
const WITH_CI = planAlsoWriting('.ci/run', 'make release\n');

function reviewed(scene, options) {
  const lead = sshKeyIn(scene.top, 'lead', options);
  scene.project({ contract: { reviewPaths: ['**'] }, policy: { approvers: [lead.entry] } });
  return lead;
}

const approve = (scene, key, branch = 'add') =>
  scene.gate('approve', branch, '--yes', ...(key ? ['--key', key.file] : []));

withSsh('a reviewer approves from a clone, pushes as told, and only then does the change land', async (scene) => {
  const lead = reviewed(scene);
  accepted(await scene.withRemote().gate('install'));
  assert.equal(codesOf((await scene.change(WITH_CI)).notes), ['approval-needed']);
  accepted(await scene.exec('git', 'push', 'origin', 'agent/add'));
  blocked(await scene.exec('git', 'push', 'origin', 'agent/add:main'), 'approval-needed', 'gate approve agent/add');
  refused(await scene.gate('merge', 'add'), 'approval-needed');
  refused(await scene.gate('audit', 'agent/add'), 'approval-needed');

  scene.git('clone', '-q', scene.remote, '../review');
  const reviewer = scene.at('../review').with({ GATE_KEY_FILE: '/nowhere' }).write({ 'NOTES.txt': 'unsaved' });
  refused(await reviewer.gate('approve', 'origin/agent/add', '--key', lead.file), 'usage');
  refused(await approve(reviewer, sshKeyIn(scene.top, 'other'), 'origin/agent/add'), 'key-unlisted');
  const { stdout, stderr } = await reviewer.exec('gate', 'approve', 'origin/agent/add', '--yes', '--key', lead.file);
  says({ text: stderr }, 'Needs a person', '+make release');
  assert.not.match(stderr, '+add()');
  assert.is(reviewer.git('status', '--short', '--branch'), '## main...origin/main\n M NOTES.txt');
  accepted(await reviewer.exec('sh', '-c', /^Next: (git push .*)\n$/m.exec(stdout)[1]));

  const { payloadType, payload, signatures } = JSON.parse(reviewer.git('show', `agent/add:${APPROVAL}`));
  const body = Buffer.from(payload, 'base64');
  const check = [
    '-Y',
    'verify',
    '-f',
    scene.input(`lead ${lead.entry.key}\n`),
    '-I',
    'lead',
    '-n',
    'plangate',
    '-s',
    scene.input(Buffer.from(signatures[0].sig, 'base64')),
  ];
  accepted(
    await scene.launch('ssh-keygen', check, {
      input: `DSSEv1 ${payloadType.length} ${payloadType} ${body.length} ${body}`,
    }).ended,
  );

  scene.git('fetch', '-q');
  scene.program('ssh-keygen', 'exit 9');
  assert.is(accepted(await scene.gate('merge', 'origin/agent/add')).changes[0].approver, 'lead');
  accepted(await scene.exec('git', 'push', 'origin', 'main'));
  assert.equal(
    accepted(await scene.gate('audit')).changes.map(({ status, commit }) => [status, commit]),
    [['verified', scene.git('rev-parse', 'main')]],
  );
});

withSsh('an approval survives a rebase, and no edit, damage or padding', async (scene) => {
  const lead = reviewed(scene);
  const work = await scene.start('lib/add.sh', '.ci/run');
  work.commit({ 'lib/add.sh': MENDED, '.ci/run': 'x' });
  refused(await approve(scene, lead), 'receipt-missing');
  accepted(await work.gate('attest'));
  accepted(await approve(scene, lead));
  scene.commit({ 'NOTES.txt': 'moved' });
  work.git('rebase', '-q', 'main');
  accepted(await work.gate('attest'));
  assert.is(accepted(await approve(scene, lead)).commit, undefined);

  const saved = work.read(APPROVAL);
  for (const [text, detail] of [
    ['{', /not valid JSON/],
    [saved.padEnd(2 ** 20 + 1), /larger than 1 MiB/],
  ]) {
    work.commit({ [APPROVAL]: text });
    assert.match(refused(await scene.verify(), 'approval-needed').detail, detail);
  }
  work.commit({ [APPROVAL]: saved, '.ci/run': 'y' });
  accepted(await work.gate('attest'));
  assert.match(refused(await scene.verify(), 'approval-needed').detail, /outdated: \.ci\/run changed/);
});

/** Runs `gate approve` on a real terminal. Each step waits for its text, then types what its function gives. */
async function onTerminal(scene, flags, ...steps) {
  const child = spawn('script', ['-qec', `gate approve add ${flags}`, '/dev/null'], { cwd: scene.dir, env: scene.env });
  let text = '';
  child.stdout.on('data', (chunk) => {
    text += chunk;
  });
  const ended = new Promise((done) => child.on('close', done));
  for (const [prompt, answer] of steps) {
    await until(() => text.includes(prompt) || child.exitCode !== null, prompt);
    child.stdin.write(answer());
  }
  return { exit: await ended, text };
}

test.needs('ssh-keygen', 'script')(
  'on a terminal no is the default, a branch that moves is not signed, and a passphrase is asked for',
  async (scene) => {
    const flags = `--key ${reviewed(scene, { passphrase: 'open sesame' }).file}`;
    const { commit } = await scene.change(WITH_CI);
    const before = scene.state();
    blocked(await onTerminal(scene, flags, ['[y/N]', () => '\n']), 'approval-needed');
    blocked(await onTerminal(scene, flags, ['[y/N]', () => '\x03']), 'interrupted');
    const move = () =>
      scene.git(
        'branch',
        '-f',
        'agent/add',
        scene.git('commit-tree', '-p', commit, '-m', 'More', `${commit}^{tree}`),
      ) || 'y\n';
    const moved = await onTerminal(scene, flags, ['[y/N]', move]);
    blocked(moved, 'branch-moved');
    assert.not.match(moved.text, 'passphrase');
    scene.git('branch', '-f', 'agent/add', commit);
    assert.is(scene.state(), before);
    accepted(await onTerminal(scene, flags, ['[y/N]', () => 'y\n'], ['passphrase', () => 'open sesame\n']));
    accepted(await scene.verify());
  },
);

withSsh(
  "without --key it takes git's signing key, a listed key in ~/.ssh, or one that only the agent holds",
  async (scene) => {
    const lead = reviewed(scene);
    const { commit } = await scene.change(WITH_CI);
    const approves = async (who) => {
      assert.is(accepted(await approve(who)).changes[0].approver, 'lead');
      scene.git('branch', '-f', 'agent/add', commit);
    };
    refused(await approve(scene), 'key-missing');
    await approves(
      scene.with({
        GIT_CONFIG_COUNT: '1',
        GIT_CONFIG_KEY_0: 'user.signingKey',
        GIT_CONFIG_VALUE_0: `${lead.file}.pub`,
      }),
    );

    const socket = join(scene.top, 'agent');
    const { child } = scene.launch('ssh-agent', ['-D', '-a', socket]);
    scene.cleanups.push(() => child.kill());
    await until(() => scene.has(socket), 'the agent');
    accepted(await scene.with({ SSH_AUTH_SOCK: socket }).exec('ssh-add', lead.file));
    mkdirSync(join(scene.home, '.ssh'));
    sshKeyIn(join(scene.home, '.ssh'), 'id_ed25519');
    await approves(scene.with({ SSH_AUTH_SOCK: socket }));

    for (const ending of ['', '.pub']) renameSync(lead.file + ending, join(scene.home, `.ssh/work${ending}`));
    await approves(scene);
  },
);

withSsh('an approver whom the base does not list yet is sent to rebase, and init lists your own key', async (scene) => {
  await scene.project({ contract: { reviewPaths: ['**'] } }).change(WITH_CI);
  assert.match(refused(await scene.verify(), 'approval-needed').hint, 'lists nobody');
  mkdirSync(join(scene.home, '.ssh'));
  const own = sshKeyIn(join(scene.home, '.ssh'), 'id_ed25519');
  scene.editPolicy((policy) => Object.assign(policy, { approvers: [own.entry] }));
  refused(await approve(scene), 'policy-moved');

  const fresh = scene.at('../fresh').repository({ 'src/a': '' });
  accepted(await fresh.gate('init', '--test', 'true', '--no-trial'));
  assert.equal(JSON.parse(fresh.read('.gaterc.json')).approvers, [
    { name: 'Tester', key: own.entry.key.replace(/ id_ed25519$/, '') },
  ]);
});

withSsh("audit lists an approved squash once, and notes an agent's commit that had no plan", async (scene) => {
  const lead = reviewed(scene);
  scene.editPolicy((policy) => Object.assign(policy, { agentEmails: ['bot@example.com'] }));
  await scene.change(WITH_CI);
  accepted(await approve(scene, lead));
  accepted(await scene.gate('merge', 'add', '--squash'));
  const unplanned = scene.with({ GIT_AUTHOR_EMAIL: 'bot@example.com' }).commit({ 'NOTES.txt': 'by a bot\n' });
  const { changes, notes } = accepted(await scene.gate('audit'));
  assert.equal(
    [changes.map(({ id, status }) => `${id} ${status}`), notes.map(({ code, commit }) => `${code} ${commit}`)],
    [['add verified'], [`plan-missing ${unplanned}`]],
  );
});

withSsh(
  "git's gpg.ssh.program signs with a key that no file holds, and with no remote no push is suggested",
  async (scene) => {
    const lead = reviewed(scene);
    await scene.change(WITH_CI);
    scene.program('vault', `[ "$1 $2 $3" = '-Y sign -n' ] && exec ssh-keygen -Y sign -n "$4" -f ${lead.file} "$7"`);
    scene.git('config', 'user.signingKey', `key::${lead.entry.key}`);
    refused(await approve(scene), 'key-missing');
    scene.git('config', 'gpg.ssh.program', 'missing-vault');
    refused(await approve(scene), 'command-not-found');
    scene.git('config', 'gpg.ssh.program', 'vault');
    says(await scene.exec('gate', 'approve', 'add', '--yes'), 'Approved', 'Next: gate merge agent/add');
    assert.is(scene.git('log', '-1', '--format=%s', 'agent/add'), 'Approval: Make add add');
    accepted(await scene.verify());
  },
);

test('under "note", the next step is a review on the forge', async (scene) => {
  scene.project({ contract: { reviewPaths: ['**'], review: 'note' } });
  const result = await scene.exec('gate', 'run', '--plan', scene.input(WITH_CI));
  says(result, 'Next: push the branch, and ask for a review on the forge');
  assert.not.match(result.text, 'gate approve');
});

test.run();
