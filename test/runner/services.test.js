// The manual's recipes, with the real servers.
import * as assert from 'uvu/assert';
import { blockOf } from '../support/docs.js';
import { accepted, refused } from '../support/expect.js';
import { projectOf, propose } from '../support/proof.js';
import { planRunning } from '../support/sample.js';
import { node } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('services');

const [REDIS, POSTGRES] = ['redis-server', 'initdb'].map((word) =>
  JSON.parse(blockOf('docs/how-to/services.md', word)),
);
const BOTH = {
  services: [...REDIS.services, ...POSTGRES.services],
  variables: { ...REDIS.variables, ...POSTGRES.variables },
};

const sample = node();
const asks = (command) => `child_process.execSync('${command}', { encoding: 'utf8' }).trim()`;
/** Each fails if another run has used its server. */
const IS_FIRST = sample.file(
  sample.test('redis', `assert.equal(${asks('redis-cli -u $REDIS_URL incr runs')}, '1');`) +
    sample.test('postgres', `${asks('psql -c "create table runs ()"')};`),
  'servers',
);
const fourAtOnce = (work) => Promise.all([1, 2, 3, 4].map((n) => work(`n${n}`)));

for (const [sandbox, user, declare] of [
  ['required', 'this user', test.needs],
  ['off', 'this user', test.slow],
  ['required', 'an ordinary user', test.slow],
  ['off', 'an ordinary user', test.slow],
]) {
  declare(
    'bubblewrap',
    'postgresql',
    'redis',
  )(`four changes at once each have their own servers (sandbox ${sandbox}, ${user})`, async (scene) => {
    // Without a sandbox these ports are the machine's.
    const ports =
      sandbox === 'off'
        ? JSON.parse(
            JSON.stringify({ ...BOTH, variables: { ...BOTH.variables, PGPORT: '25432' } })
              .replace('6379', '26379')
              .replace('--dir', '--port 26379 --dir')
              .replace('redis-cli ping', 'redis-cli -p 26379 ping'),
          )
        : BOTH;
    scene.openToOthers();
    projectOf(scene, sample, { ...ports, sandbox, failFirst: false }).commit(IS_FIRST);
    if (user === 'an ordinary user') scene.becomeOrdinaryUser();
    // As `su` leaves it.
    scene.env.PATH += ':/root/tools/bin';
    for (const result of await fourAtOnce((name) => propose(scene, sample, sample.code('1 + x', ''), '--name', name)))
      assert.is(accepted(result).changes[0].tests.passed, 5);
  });
}

const DJANGO = {
  '.gitignore': '.venv\n__pycache__\n',
  'requirements.txt': 'Django==4.2.16\npsycopg2-binary\nredis\n',
  'manage.py':
    "import os, sys\nfrom django.core.management import execute_from_command_line\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n",
  'settings.py':
    "import os\nDATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql', 'NAME': 'postgres'}}\nCACHES = {'default': {'BACKEND': 'django.core.cache.backends.redis.RedisCache', 'LOCATION': os.environ['REDIS_URL']}}\n",
  'tests.py':
    "from django.core.cache import cache\nfrom django.db import connection\nfrom django.test import TestCase\nclass Servers(TestCase):\n    def test_both(self):\n        connection.cursor().execute('create table runs ()')\n        self.assertTrue(cache.add('first', 1))\n",
};

test.slow(
  'bubblewrap',
  'postgresql',
  'redis',
  'registry',
)('so does a Django project', async (offline) => {
  const scene = offline.online().repository(DJANGO);
  accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
  const policy = JSON.parse(scene.read('.gaterc.json'));
  Object.assign(policy.contracts.default, BOTH);
  scene.git('config', 'core.hooksPath', '/dev/null');
  scene.commit({ '.gaterc.json': JSON.stringify(policy) });
  scene.write({ 'shop.py': 'PRICE = 1\n' });
  for (const result of await fourAtOnce(() => scene.gate('inspect'))) assert.is(accepted(result).tests.passed, 1);
});

test('a service that does not start, or dies, is no verdict on the change', async (scene) => {
  scene
    .openToOthers()
    .project({ contract: { services: [{ run: 'sh -c "echo no such port; exit 3"', ready: 'false' }] } });
  assert.match(refused(await scene.run(), 'service-failed').excerpt, 'no such port');
  const service = { run: 'sh -c "until [ -e {tmp}/stop ]; do sleep 0.05; done"', ready: 'true' };
  scene.editPolicy((_, contract) =>
    Object.assign(contract, { services: [service], variables: { STOP: '{tmp}/stop' } }),
  );
  assert.match(
    refused(await scene.run(planRunning('touch "$STOP"; sleep 20')), 'service-failed').message,
    'ended with exit 0',
  );
  accepted(await scene.run(planRunning('[ -n "$GATE_RUN_ID" ] || exit 1')));
});

test.needs('bubblewrap')('a refused connection leads to "services"', async (scene) => {
  const connects = "require('node:net').connect(9, '127.0.0.1');";
  projectOf(scene, sample);
  const result = await propose(
    scene,
    sample,
    sample.file(`test('calls', (_, done) => { ${connects.slice(0, -1)}.on('error', done); });`, 'calls'),
  );
  assert.match(refused(result, 'test-failed').hint, '"services"');
});

test.run();
