import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { MENDED } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('gate work --continue');
const sandboxed = test.needs('bubblewrap');

const MEND = `printf %s '${MENDED}' > lib/add.sh`;
const NEW = ['Make add add', '--name', 'add', '--file', 'lib/add.sh'];
const AGAIN = ['--continue', 'add'];
const work = async (scene, flags, script) =>
  withJson(await scene.exec('gate', 'work', ...flags, '--json', '--', 'sh', '-c', script));
const agentSandboxOf = (result) => accepted(result).changes[0].agentSandbox;

test('the agent hears the last refusal and the feedback, as text, until the work is signed', async (scene) => {
  scene.project();
  refused(await work(scene, NEW, "echo 'add() { echo 7; }' > lib/add.sh"), 'test-failed');
  refused(await work(scene, AGAIN, 'exit 3'), 'agent-failed');
  refused(await scene.gate('work', ...AGAIN, '--feedback', 'to nobody'), 'usage');
  const feedback = "use $(touch ran) and 'sums'\n\u001b[2J";
  const tell = 'printf %s "$GATE_FEEDBACK"; echo {} | env -u GATE_FEEDBACK gate hook session-start';
  const { stderr } = await work(scene, [...AGAIN, '--feedback', feedback], `${tell}; ${MEND}`);
  for (const part of ['[test-failed]', '2 + 3 gave 7', "use $(touch ran) and 'sums'"])
    assert.ok(stderr.split(part).length > 2, `${part} in ${stderr}`);
  assert.not.match(stderr, '\u001b');
  says(await work(scene, AGAIN, 'echo "told: <$GATE_FEEDBACK>"; echo >> lib/add.sh'), 'told: <>');
  assert.match(scene.git('log', '--format=%s', 'agent/add'), /^Receipt.*\nMore work.*\nReceipt.*\nMore work.*\nWork/);
});

test('a teammate takes up a branch that only the remote has, and later what is pushed to it', async (scene) => {
  scene.project().withRemote().git('clone', '-q', scene.remote, '../teammate');
  const teammate = scene.at('../teammate');
  accepted(await work(scene, NEW, MEND));
  scene.git('push', '-q', 'origin', 'agent/add');
  refused(await work(teammate, ['--continue', 'other'], 'true'), 'usage');
  accepted(await work(teammate, AGAIN, 'echo "# Theirs" >> lib/add.sh'));
  teammate.git('push', '-q', 'origin', 'agent/add');
  accepted(await work(scene, ['--continue', 'origin/agent/add'], 'grep Theirs lib/add.sh'));
});

sandboxed('the receipt says whether the key was kept from the agent, for as long as that is known', async (scene) => {
  scene.project({ contract: { sandbox: 'required' } });
  assert.is(agentSandboxOf(await work(scene, NEW, MEND)), true);
  says(await scene.exec('gate', 'show', 'add'), 'could not read the signing key');
  scene.commit({ 'NOTES.txt': 'moved' });
  assert.is(agentSandboxOf(await scene.gate('update', 'add')), true);
  const byHand = () => scene.write({ 'lib/add.sh': `${MENDED}\n` }).gate('attest', '--commit');
  assert.is(agentSandboxOf(await scene.onBranch('agent/add', byHand)), undefined);
  assert.is(agentSandboxOf(await work(scene, AGAIN, 'true')), undefined);

  scene.editPolicy((_, contract) => Object.assign(contract, { sandbox: 'off' }));
  accepted(await scene.gate('update', 'add'));
  assert.is(agentSandboxOf(await work(scene, AGAIN, MEND)), false);
  scene.editPolicy((_, contract) => Object.assign(contract, { sandbox: 'required' }));
  assert.is(agentSandboxOf(await work(scene, AGAIN, 'echo >> lib/add.sh')), false);
});

test.slow('bubblewrap')(
  "a reviewer's commit that `gate update` has signed is not claimed for a kept checkout",
  async (scene) => {
    scene.project({ contract: { sandbox: 'required' } }).withRemote();
    assert.is(agentSandboxOf(await work(scene, NEW, `${MEND}; git tag keep`)), true);
    scene.git('push', '-q', 'origin', 'agent/add');
    scene.git('clone', '-q', '-b', 'agent/add', scene.remote, '../reviewer');
    scene.at('../reviewer').commit({ 'lib/add.sh': `# Adds\n${MENDED}` });
    scene.at('../reviewer').git('push', '-q');
    assert.is(agentSandboxOf(await scene.gate('update', 'add')), undefined);
    assert.is(agentSandboxOf(await work(scene, AGAIN, 'true')), undefined);
  },
);

test('what the checkout lacks is said before the agent starts, with what would help', async (scene) => {
  scene.project({ contract: { link: ['deps'], install: { files: ['none'], run: ['make deps'] } } });
  const saidBefore = async (name) => {
    const { stderr } = await work(scene, ['Make add add', '--name', name], 'echo STARTED; exit 1');
    return stderr.slice(0, stderr.indexOf('STARTED'));
  };
  assert.match(await saidBefore('bare'), /no dependencies to copy\n.*run `make deps` there/);
  scene.write({ 'deps/x': 'x' });
  assert.match(await saidBefore('unignored'), /\(deps\)\nHint: add it to \.gitignore/);
});

test.slow('bubblewrap')('kept work survives a prune of what it builds on', async (scene) => {
  scene.project({ contract: { sandbox: 'required' } });
  await scene.onBranch('side', () => scene.commit({ side: 'side' }));
  scene.git('tag', '-am', 'Side', 'v1', 'side');
  const aside = 'git switch -qc mine side && git commit -q --allow-empty -m Mine && git switch -q agent/add; exit 1';
  refused(await work(scene, NEW, aside), 'agent-failed');
  scene.git('branch', '-qD', 'side');
  scene.git('tag', '-d', 'v1');
  scene.git('reflog', 'expire', '--expire=now', '--all');
  scene.git('gc', '-q', '--prune=now');
  const result = await work(scene, AGAIN, `git show mine:side v1 && ${MEND}`);
  assert.equal(codesOf(accepted(result).notes), ['work-kept']);
  accepted(await scene.gate('discard', 'add', '--force'));
  assert.is(scene.git('for-each-ref', '--format=%(refname)'), 'refs/heads/main');
});

test('the stop hook lets an agent ask its question', async (scene) => {
  const checkout = await scene.project().start();
  const isSentBack = async (said) => {
    const input = JSON.stringify({ last_assistant_message: said });
    return (await checkout.launch('gate', ['hook', 'stop'], { input }).ended).text.includes('block');
  };
  assert.equal(await Promise.all(['I see two ways. Which one?\n1. A\n2. B', 'All done.'].map(isSentBack)), [
    false,
    true,
  ]);
  checkout.write({ 'lib/add.sh': MENDED });
  assert.equal(await Promise.all(['Should it take floats?', 'Done. Anything else?'].map(isSentBack)), [false, true]);
});

test.needs('script')(
  "Claude Code's trust holds for one run, and only for the settings that were trusted",
  async (scene) => {
    scene.project({ files: { '.claude/settings.json': '{}' } });
    scene.program('claude', `cat ~/.claude.json > ${scene.top}/seen; exit 1`);
    const trusted = (file) =>
      Object.values(JSON.parse(scene.read(file)).projects).filter((one) => one.hasTrustDialogAccepted);
    const countDuring = async (flags, hasTrustDialogAccepted) => {
      scene.write(
        { '.claude.json': JSON.stringify({ projects: { [scene.dir]: { hasTrustDialogAccepted } } }) },
        scene.home,
      );
      await scene.exec('script', '-qec', `gate work ${flags} -- claude`, '/dev/null');
      return trusted('../seen').length;
    };
    assert.is(await countDuring("'Make add add' --name add", false), 0);
    assert.is(await countDuring('--continue add', true), 2);
    assert.is(trusted(join(scene.home, '.claude.json')).length, 1);
    scene.write({ '.claude/settings.json': '{ "other": 1 }' });
    assert.is(await countDuring('--continue add', true), 1);
  },
);

test.run();
