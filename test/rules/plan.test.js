import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { PLAN } from '../support/receipts.js';
import { BROKEN, MENDED, plan, planAlsoWriting, TEST } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('what a plan may say');

const check = (scene, value, ...flags) => scene.gate('check', scene.input(value), ...flags);

test('a valid plan shows its diff and writes nothing', async (scene) => {
  const objects = () => scene.git('count-objects', '-v');
  const [before, objectsBefore] = [scene.project().state(), objects()];
  const { diff } = accepted(await check(scene, plan()));
  assert.is(diff, `--- a/lib/add.sh\n+++ b/lib/add.sh\n@@ -1,1 +1,1 @@\n-${BROKEN}+${MENDED}`);
  assert.equal([scene.state(), objects()], [before, objectsBefore]);
});

test('a plan does not pick its own contract', async (scene) => {
  const { message } = refused(await check(scene.project(), { ...plan(), contract: 'default' }), 'plan-invalid');
  assert.match(message, 'only the gate may add');
});

test('a file becomes a folder and back, and both are tested and verified', async (scene) => {
  const steps = [
    ['lib/x', 'lib/x/index'],
    ['lib/x/index', 'lib/x'],
  ];
  scene.project({ contract: { failFirst: false }, files: { 'lib/x': 'old\n' } });
  for (const [index, [from, to]] of steps.entries()) {
    const code = { path: 'lib/add.sh', content: `[ -f ${to} ] || exit 1\n${MENDED}` };
    await scene.change(
      plan(code, { path: to, content: 'new\n' }, { path: from, delete: true }),
      '--name',
      `step-${index}`,
    );
    accepted(await scene.gate('merge', `step-${index}`));
    assert.is(scene.read(to), 'new\n');
  }
});

test.needs('git-crypt')(
  'a file under git-crypt is never written in the clear, and an open plan gets it in',
  async (scene) => {
    accepted(await scene.project().exec('git-crypt', 'init'));
    scene.commit({ 'lib/.gitattributes': 'secret* filter=git-crypt\n', 'lib/secret': 'old\n' });
    const before = scene.state();
    const { path, hint } = refused(await scene.run(planAlsoWriting('lib/secret', 'in the clear\n')), 'plan-invalid');
    assert.equal([path, scene.state(), /gate start/.test(hint)], ['lib/secret', before, true]);

    scene.git('switch', '-qc', 'agent/add');
    accepted(await scene.gate('start', 'Make add add', '--here', '--file', 'lib/add.sh', 'lib/secret'));
    scene.commit({ 'lib/add.sh': `grep -q clear lib/secret || exit 1\n${MENDED}`, 'lib/secret': 'in the clear\n' });
    accepted(await scene.gate('attest'));
    assert.not.match(scene.git('cat-file', 'blob', 'HEAD:lib/secret'), 'in the clear');
  },
);

test("a filter counts from the plan's own .gitattributes and from the user's, and not for a deletion", async (scene) => {
  scene.project({ contract: { paths: ['lib/*', 'lib/.gitattributes'] }, files: { 'lib/old': 'x' } });
  const own = plan({ path: 'lib/.gitattributes', content: 'new filter=x\n' }, { path: 'lib/new', content: 'x' });
  assert.is(refused(await check(scene, own), 'plan-invalid').path, 'lib/new');
  scene.write({ '.git/info/attributes': 'old filter=x\n' });
  refused(await check(scene, plan({ path: 'lib/old', replace: [{ old: 'x', new: 'y' }] })), 'plan-invalid');
  accepted(await check(scene, plan({ path: 'lib/old', delete: true })));
});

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
