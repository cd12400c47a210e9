import { chmodSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import * as assert from 'uvu/assert';
import { codesOf, refused } from '../support/expect.js';
import { serve } from '../support/model-server.js';
import { statementOn } from '../support/receipts.js';
import { plan, planRunning, TEST } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('the sandbox');
const sandboxed = test.needs('bubblewrap');

const REQUIRED = { sandbox: 'required' };
const noneWorks = (...commands) =>
  commands
    .map((command) => `if (${command}) 2>/dev/null; then echo 'worked: ${command.replaceAll("'", '')}'; exit 1; fi`)
    .join('\n');

/** A toolchain under the home folder, which the sandbox lets back in. */
function toolchain(scene) {
  scene.write(
    { 'sdk/bin/tool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n', 'sdk/lib/data': 'data\n' },
    scene.home,
    0o755,
  );
  scene.env.PATH = `${scene.home}/sdk/bin:${scene.env.PATH}`;
  return join(scene.home, 'sdk');
}

sandboxed('writes reach only the checkout, the home and /tmp', async (scene) => {
  scene
    .project({ contract: { ...REQUIRED, scratch: ['out'] } })
    .write({ '.ssh/id': 'secret', '.aws/credentials': 'secret' }, scene.home);
  const script = noneWorks(
    `touch ${scene.dir}/x`,
    `cat ${scene.dir}/.git/config`,
    'cat ~/.ssh/id',
    'cat ~/.aws/credentials',
    'cat ~/.config/gate/key.pem',
    `kill -0 ${process.pid}`,
  );
  await scene.change(planRunning(`${script}\ntouch out ~/x /tmp/x && git log -1 && git diff --quiet || exit 1`));
  assert.equal([statementOn(scene).predicate.sandbox, scene.has('../home/x')], ['bubblewrap', false]);
});

sandboxed(
  "a test has the git that it has in the user's checkout: a branch, the target, a remote and an identity",
  async (scene) => {
    const check = `sh -c 'test "$(git diff --name-only main...HEAD)$(git diff --name-only origin/main)" = lib/add.shlib/add.sh'`;
    scene.project({ contract: { ...REQUIRED, checks: [check] }, files: { '.gate/old/plan.json': '{}' } }).withRemote();
    scene.git('remote', 'set-url', 'origin', 'https://me:token@example.com/a.git');
    const script = [
      'git symbolic-ref -q HEAD',
      'test -z "$(git status --short)"',
      'test "$(git remote get-url origin)" = https://example.com/a.git',
      'git tag mine',
      'git init -q /var/tmp/own',
      'git -C /var/tmp/own commit -q --allow-empty -m First',
    ];
    await scene.change(planRunning(`${script.join(' && ')} || exit 1`));
    assert.is(scene.git('tag'), '');
  },
);

sandboxed("an approver's key is hidden from the tests too, wherever it lies", async (scene) => {
  const sdk = toolchain(scene.project({ contract: REQUIRED }));
  scene.write({ approver: 'SECRET' }, sdk).git('config', 'user.signingkey', join(sdk, 'approver.pub'));
  await scene.change(planRunning(noneWorks(`grep SECRET ${sdk}/approver`)));
});

sandboxed('a toolchain in the home runs, but a key or a socket kept inside it stays hidden', async (scene) => {
  const sdk = toolchain(scene.project({ contract: REQUIRED }));
  scene.write({ 'key.pem': scene.signer.pem }, sdk);
  const server = createServer((socket) => socket.end());
  await new Promise((listening) => server.listen(join(sdk, 'agent.sock'), listening));
  scene.cleanups.push(() => server.close());
  const script = noneWorks(`grep KEY ${sdk}/key.pem`, `test -S ${sdk}/agent.sock`, `touch ${sdk}/x`);
  await scene
    .with({ GATE_KEY_FILE: join(sdk, 'key.pem') })
    .change(planRunning(`${script}\n[ "$(tool)" = data ] || exit 1`));
});

sandboxed('a link on PATH leads to its own program, and shows no project around it', async (scene) => {
  const sdk = toolchain(scene.project({ contract: REQUIRED }));
  const files = {
    'app/cli/bin/script': '#!/bin/sh\n',
    'app/cli/lib/a': '',
    'app/.git/HEAD': '',
    'app/cli/.env': 'SECRET',
  };
  scene.write(files, scene.home, 0o755);
  for (const path of ['sdk/bin/tool', 'app/cli/bin/script', 'app/.git/HEAD'])
    symlinkSync(join(scene.home, path), join(scene.top, 'bin', basename(path)));
  chmodSync(join(scene.home, 'app/.git/HEAD'), 0o600);
  const script = noneWorks('cat ~/app/cli/.env', 'cat ~/app/.git/HEAD');
  await scene
    .with({ PATH: scene.env.PATH.replace(`${sdk}/bin:`, '') })
    .change(planRunning(`${script}\nscript && command -v tool && cat ${sdk}/lib/data || exit 1`));
});

sandboxed("a toolchain's settings follow XDG_CONFIG_HOME, and the rest of that folder stays hidden", async (scene) => {
  const settings = join(scene.top, 'settings');
  scene.project({ contract: REQUIRED }).write({ 'go/env': 'CC=gcc\n', 'gate/key.pem': scene.signer.pem }, settings);
  const script = noneWorks(`cat ${settings}/gate/key.pem`, 'cat ~/.config/gate/key.pem');
  await scene
    .with({ XDG_CONFIG_HOME: settings })
    .change(planRunning(`${script}\ngrep -q CC ~/.config/go/env || exit 1`));
});

sandboxed('a key kept in a lent folder is not lent', async (scene) => {
  scene
    .project({ contract: { ...REQUIRED, link: ['deps'] }, files: { '.gitignore': 'deps\n' } })
    .write({ 'deps/key.pem': scene.signer.pem });
  await scene
    .with({ GATE_KEY_FILE: join(scene.dir, 'deps/key.pem') })
    .change(planRunning(`${noneWorks('cat deps/key.pem')}\n[ -d deps ] || exit 1`));
});

sandboxed('setup has the network, and a test only if the contract says so', async (scene) => {
  const { origin, requests } = await serve(scene, () => ({ body: 'ok' }));
  const call = (path) => `node -e "fetch('${origin}/${path}').catch(() => {})"`;
  await scene.project({ contract: { ...REQUIRED, setup: [call('setup')] } }).change(planRunning(call('closed')));
  scene.editPolicy((_, contract) => Object.assign(contract, { network: true, setup: [] }));
  await scene.change(planRunning(call('open')), '--name', 'open');
  assert.equal(
    requests.map(({ url }) => url),
    ['/setup', '/open'],
  );
});

sandboxed('a missing program is no failing test, and a timeout is one', async (scene) => {
  scene.project({ contract: { ...REQUIRED, tests: [TEST, 'no-such-runner'], timeoutSeconds: 2 } });
  refused(await scene.run({ ...plan(), test_command: 'no-such-runner' }), 'command-not-found');
  refused(await scene.run(planRunning('sleep 300')), 'test-timeout');
});

test('where bubblewrap is blocked, auto says so and required stops', async (scene) => {
  scene
    .project({ contract: { sandbox: 'auto' } })
    .program('bwrap', 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1');
  assert.equal(codesOf((await scene.change()).notes), ['unsandboxed']);
  assert.is(statementOn(scene).predicate.sandbox, 'none');
  scene.editPolicy((_, contract) => Object.assign(contract, REQUIRED));
  assert.match(refused(await scene.run(plan(), '--name', 'b'), 'sandbox-unavailable').hint, 'AppArmor');
});

test('a sandbox that passes its probe and then breaks is no failing test', async (scene) => {
  scene
    .project({ contract: { sandbox: 'auto' } })
    .program('bwrap', 'case "$*" in *--version) exit 0;; esac; echo "bwrap: no mount" >&2; exit 1');
  refused(await scene.run(), 'sandbox-unavailable');
});

test.run();
