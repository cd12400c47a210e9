import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { PLAN } from '../support/receipts.js';
import { BROKEN, MENDED, plan, planAlsoWriting, TEST } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('what a plan may say');

const check = (scene, value, ...flags) => scene.gate('check', scene.input(value), ...flags);
const replacing = (...replace) => plan({ path: 'lib/add.sh', replace });

test('a valid plan shows its diff and writes nothing', async (scene) => {
  const before = scene.project().state();
  const { diff } = accepted(await check(scene, plan()));
  assert.is(diff, `--- a/lib/add.sh\n+++ b/lib/add.sh\n@@ -1,1 +1,1 @@\n-${BROKEN}+${MENDED}`);
  assert.is(scene.state(), before);
});

test.each(
  {
    'a path that climbs out': [planAlsoWriting('lib/../../x'), 'path-escape'],
    'a path outside the contract': [planAlsoWriting('NOTES.txt'), 'path-forbidden'],
    'a dot name under a wildcard': [planAlsoWriting('lib/.env'), 'path-forbidden'],
    'an excluded path': [planAlsoWriting('lib/gen/x'), 'path-forbidden', { paths: ['lib/**', '!lib/gen'] }],
    'the policy, though paths names it': [
      planAlsoWriting('.gaterc.yml'),
      'path-forbidden',
      { paths: ['lib/**', '.*'] },
    ],
    'another test command': [{ ...plan(), test_command: `${TEST} ` }, 'test-forbidden'],
    'an unknown key': [{ ...plan(), extra: 1 }, 'plan-invalid'],
    'a contract of its own choice': [{ ...plan(), contract: 'default' }, 'plan-invalid'],
    'a short goal': [{ ...plan(), goal: 'Add' }, 'plan-invalid'],
    'too many files': [planAlsoWriting('lib/b'), 'plan-invalid', { maxFiles: 1 }],
    'too much text': [plan(), 'plan-invalid', { maxContentLength: MENDED.length - 1 }],
    'empty content': [planAlsoWriting('lib/b', ''), 'plan-invalid'],
    'a twin but for case': [planAlsoWriting('lib/ADD.sh'), 'plan-invalid'],
    'a folder where a file is': [planAlsoWriting('spec/add.sh/x'), 'plan-invalid'],
    'a form that is not allowed': [plan(), 'plan-invalid', { edits: ['replace'] }],
    'open and written entries together': [plan(...plan().files, { path: 'lib/b' }), 'plan-invalid'],
    'a deletion of nothing': [plan({ path: 'lib/b', delete: true }), 'plan-invalid'],
    'text to replace that is not there': [replacing({ old: 'nowhere', new: '' }), 'plan-invalid'],
    'text to replace that is there twice': [replacing({ old: 'd', new: '' }), 'plan-invalid'],
    'a frozen file': [planAlsoWriting('spec/add.sh'), 'frozen-file', { frozen: ['spec'] }],
    'no change': [plan({ path: 'lib/add.sh', content: BROKEN }), 'empty-change'],
  },
  async (scene, [value, code, contract]) => refused(await check(scene.project({ contract }), value), code),
);

test('a hostile path is reported among other faults', async (scene) => {
  refused(await check(scene.project(), { files: [{ path: '/etc/x' }] }), 'path-escape', 'plan-invalid');
});

test('symlinks and submodules are out of reach', async (scene) => {
  symlinkSync('../spec', join(scene.project().dir, 'lib/link'));
  scene.git('add', '.');
  scene.git('update-index', '--add', '--cacheinfo', `160000,${scene.git('rev-parse', 'HEAD')},lib/sub`);
  scene.git('commit', '-qm', 'Add links');
  for (const path of ['lib/link', 'lib/link/x', 'lib/sub/x']) {
    assert.is(refused(await check(scene, planAlsoWriting(path)), 'path-escape').path, path);
  }
});

test('--only is read from the folder that the user is in', async (scene) => {
  const inLib = scene.project().at('lib');
  accepted(await check(inLib, plan(), '--only', 'add.sh'));
  accepted(await check(inLib, plan(), '--only', 'lib/add.sh'));
  assert.is(
    refused(await check(inLib, planAlsoWriting('lib/b'), '--only', 'add.sh'), 'path-unrequested').path,
    'lib/b',
  );
});

test('replace keeps CRLF, another encoding and the mode, and verify replays it', async (scene) => {
  const latin1 = (sum) => Buffer.from(`# caf\xe9\r\nadd() { #\r\necho ${sum}; } #\r\n`, 'latin1');
  scene.project({ files: { 'lib/add.sh': latin1('0'), 'lib/old': 'old\n' } });
  chmodSync(join(scene.dir, 'lib/add.sh'), 0o755);
  scene.commit();
  await scene.change(
    plan({ path: 'lib/add.sh', replace: [{ old: '#\necho 0', new: '#\necho 5' }] }, { path: 'lib/old', delete: true }),
  );
  accepted(await scene.verify());
  scene.git('switch', '-q', 'agent/add');
  assert.equal(readFileSync(join(scene.dir, 'lib/add.sh')), latin1('5'));
  assert.match(scene.git('ls-files', '--stage', 'lib'), /^100755 \w+ 0\tlib\/add.sh$/);
});

test("a named contract applies the team's schema, which is out of reach itself", async (scene) => {
  const item = { properties: { path: { pattern: '^lib/[a-z]+\\.(sh|json)$' } } };
  const schema = {
    additionalProperties: false,
    properties: { goal: {}, files: { items: item }, test_command: { enum: [TEST] } },
  };
  scene.project({ files: { 'lib/team.json': JSON.stringify(schema) } });
  scene.editPolicy(({ contracts }, usual) => Object.assign(contracts, { team: { ...usual, schema: 'lib/team.json' } }));
  refused(await check(scene, planAlsoWriting('lib/b.txt'), '--contract', 'team'), 'plan-invalid');
  refused(await check(scene, planAlsoWriting('lib/team.json')), 'path-forbidden');
  refused(await check(scene, plan(), '--contract', 'toString'), 'usage');
  await scene.change(plan(), '--contract', 'team');
  assert.is(JSON.parse(scene.git('show', `agent/add:${PLAN}`)).contract, 'team');
  accepted(await scene.verify());
  scene.commit({ 'lib/team.json': null });
  refused(await scene.verify(), 'policy-invalid');
});

test.run();
