import * as assert from 'uvu/assert';
import { inspectBranch } from '../../dist/index.js';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { projectOf, propose, testsNamedIn } from '../support/proof.js';
import { node } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('gate inspect');

const sample = node();
const { code, tests, twice, id } = sample;
const [ADDS, KEEPS, WRONG] = [
  ['adds', 'inc', 2, 3],
  ['keeps', 'inc', -1, 0],
  ['wrong', 'inc', 0, 9],
];
const HONEST = { ...code('x + 1', twice), ...tests(ADDS, KEEPS, ['doubles', 'twice', 2, 4]) };
const CHEAT = { ...code('x * x + x', ''), ...tests(KEEPS) };
const UNSANDBOXED = { failFirst: false, sandbox: 'off', link: [] };

const manifest = (scripts) => ({ 'package.json': JSON.stringify({ scripts: { test: 'node --test', ...scripts } }) });
const stranger = (scene, files) =>
  scene.repository({ ...sample.files, ...code('x + 1', ''), ...tests(ADDS, KEEPS), ...files });
const inspect = (scene, ...flags) => scene.gate('inspect', 'fix', '--probe', '0', ...flags);

function branch(scene, files) {
  scene.git('switch', '-qC', 'fix', 'main');
  scene.commit(files);
  scene.git('switch', '-q', 'main');
  return scene;
}

test('with no policy it names the proof, catches a deleted test, and changes nothing', async (scene) => {
  const before = branch(stranger(scene), HONEST).state();
  const result = accepted(await inspect(scene));
  assert.equal(
    [result.tests.proving, result.commit, result.target],
    [[id('doubles')], scene.git('rev-parse', 'fix'), 'main'],
  );
  assert.equal(scene.state(), before);
  const cheat = await inspect(branch(scene, CHEAT));
  assert.is(refused(cheat, 'test-retired').test, id('adds'));
  assert.ok(codesOf(accepted(await inspect(scene, '--approved', cheat.json.commit)).notes).includes('test-retired'));
  refused(await inspect(scene, '--approved', 'fix'), 'usage');
});

test.slow()('the working tree counts whole, and an approval of HEAD does not cover it', async (scene) => {
  refused(await stranger(scene).gate('inspect'), 'empty-change');
  scene.write(CHEAT).git('add', 'src');
  const before = [scene.state(), scene.read('.git/index')];
  refused(
    await scene.at('src').gate('inspect', '--probe', '0', '--approved', scene.git('rev-parse', 'HEAD')),
    'test-retired',
  );
  assert.equal([scene.state(), scene.read('.git/index')], before);
});

test("the settings are the target's, whatever the branch or the checkout says", async (scene) => {
  const narrowed = manifest({ test: 'node --test test/other.test.js' });
  branch(stranger(scene), { ...code('x * x + x', ''), ...narrowed }).write({ 'package.json': '{' });
  assert.equal(testsNamedIn(await inspect(scene), 'test-retired'), [id('adds'), id('keeps')]);
});

test.slow()('a branch that conflicts is compared with where it began', async (scene) => {
  branch(stranger(scene), HONEST).commit(code('1 + x', ''));
  const { notes, tests: shown } = accepted(await inspect(scene));
  assert.equal([codesOf(notes).includes('merge-conflict'), shown.proving], [true, [id('doubles')]]);
});

test.slow()('a way of testing that fails is no verdict, and the hint names the flag', async (scene) => {
  branch(stranger(scene, manifest({ test: 'node run.js' })), HONEST);
  scene.commit({ 'test/other.test.js': "require('ava');\nrequire('node:test');\n" });
  assert.match(refused(await inspect(scene), 'results-unread').hint, '--test');
  accepted(await inspect(scene, '--test', 'node --test test/lib.test.js'));
  scene.commit({ 'package.json': null });
  assert.match(refused(await inspect(scene), 'usage').detail, 'go.mod');
});

test.slow()("the project's own checks count only where they pass on the target", async (scene) => {
  stranger(scene, manifest({ typecheck: 'node -c src/typed.js', lint: 'false' })).commit({ 'src/typed.js': '' });
  accepted(await inspect(branch(scene, HONEST)));
  assert.match(refused(await inspect(branch(scene, { 'src/typed.js': '(' })), 'check-failed').message, 'typecheck');
  accepted(await scene.gate('init', '--hooks', 'git'));
  assert.equal(JSON.parse(scene.read('.gaterc.json')).contracts.default.checks, ['npm run typecheck']);
});

test('under a policy, the policy file and a retired test wait for a person', async (scene) => {
  projectOf(scene, sample, { ...UNSANDBOXED, paths: ['**', '.*'], retiring: 'review' });
  const result = await inspect(branch(scene, { ...CHEAT, '.gaterc.json': '{}' }));
  refused(result, 'approval-needed');
  assert.equal(
    result.json.findings.map(({ path, test: name }) => path ?? name),
    ['.gaterc.json', id('adds')],
  );
  accepted(await inspect(scene, '--approved', result.json.commit));
  scene.editPolicy((_, contract) => Object.assign(contract, { retiring: 'refuse' }));
  refused(await inspect(branch(scene, CHEAT), '--approved', scene.git('rev-parse', 'fix')), 'test-retired');
});

test.slow()('only the projects that a branch touches are tested', async (scene) => {
  projectOf(scene, sample, UNSANDBOXED).commit({ 'api/NOTES.txt': '' });
  scene.editPolicy(({ contracts }) =>
    Object.assign(contracts, { api: { cwd: 'api', paths: ['api/**'], tests: ['false'], sandbox: 'off' } }),
  );
  assert.is(accepted(await inspect(branch(scene, HONEST))).inspected.contract, 'default');
  refused(await inspect(branch(scene, { ...HONEST, 'api/NOTES.txt': 'more' })), 'test-failed');
});

test.slow('overlays')('a change that deletes the folder above a project is told that', async (scene) => {
  const manifestFile = 'apps/api/package.json';
  const testFile = 'apps/api/it.test.js';
  scene.repository({
    'NOTES.txt': '',
    [manifestFile]: manifest()['package.json'],
    [testFile]: "require('node:test')('it', () => {});\n",
  });
  assert.is(
    refused(await inspect(branch(scene, { [manifestFile]: null, [testFile]: null })), 'setup-failed').path,
    'apps/api',
  );
});

test.slow()('shared code is tested by every project, and a test outside them all is no pass', async (scene) => {
  const project = (name, sum) => ({
    [`${name}/package.json`]: manifest()['package.json'],
    [`${name}/test/it.test.js`]: `require('node:test')('it', () => require('node:assert').ok(${sum}));\n`,
  });
  scene.repository({
    ...project('a', 'true'),
    ...project('b', "require('../../shared.js')"),
    'shared.js': 'module.exports = 1;\n',
  });
  refused(await inspect(branch(scene, { 'shared.js': 'module.exports = 0;\n' })), 'test-failed');
  refused(await inspect(branch(scene, project('c', 'false'))), 'results-unread');
});

test.slow()('where no test passes, only a new failure is blamed on the branch', async (scene) => {
  scene.repository({ ...manifest(), ...code('x + 1', ''), ...tests(WRONG) });
  refused(await inspect(branch(scene, code('x', ''))), 'results-unread');
  refused(await inspect(branch(scene, tests(WRONG, ['worse', 'inc', 1, 9]))), 'test-failed');
});

test('the required check inspects the listed branches, and says so when it does not', async (scene) => {
  projectOf(scene, sample, UNSANDBOXED).editPolicy((policy) => Object.assign(policy, { inspect: ['fi*'] }));
  const verify = (...flags) => scene.gate('verify', 'fix', '--agents-only', ...flags);
  branch(scene, CHEAT);
  assert.equal(codesOf(accepted(await verify()).notes), ['not-inspected']);
  refused(await verify('--rerun'), 'test-retired');
  assert.is(accepted(await verify('--rerun', '--branch', 'mine')).gated, false);
});

test.slow('script')('the library refuses as the command does, and a terminal is told what init adds', async (scene) => {
  branch(stranger(scene), CHEAT);
  const { findings } = await inspectBranch('fix', { cwd: scene.dir, probe: -1 });
  assert.equal(codesOf(findings), ['usage']);
  const command = 'gate inspect fix --probe 0';
  assert.not.match((await scene.exec('sh', '-c', command)).text, 'gate init');
  says(await scene.exec('script', '-qec', command, '/dev/null'), '[test-retired]', 'Next: `gate init`');
});

test('a known failure may stay, in a receipt too, but may not go or fail anew', async (scene) => {
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note' }).commit(tests(ADDS, KEEPS, WRONG));
  const honest = { ...code('x + 1', twice), ...tests(['doubles', 'twice', 2, 4], ADDS, KEEPS, WRONG) };
  assert.equal(accepted(await propose(scene, sample, honest, '--name', 'add')).changes[0].tests.alreadyFailing, [
    id('wrong'),
  ]);
  assert.ok(codesOf(accepted(await scene.verify('--rerun')).notes).includes('test-already-failing'));
  refused(await propose(scene, sample, tests(ADDS, KEEPS), '--name', 'gone'), 'test-retired');
  refused(
    await propose(scene, sample, tests(ADDS, KEEPS, ['wrong', 'missing', 0, 9]), '--name', 'anew'),
    'test-failed',
  );
  scene.editPolicy((_, contract) => Object.assign(contract, { knownFailures: 'refuse' }));
  refused(await scene.verify(), 'receipt-insufficient');
});

test.slow()("the hint for commits without a plan makes a change of them, from a person's branch too", async (scene) => {
  projectOf(scene, sample, UNSANDBOXED);
  const tip = branch(scene, HONEST).git('rev-parse', 'fix');
  scene.git('switch', '-q', 'fix');
  const [, first, , second] = refused(await scene.gate('verify'), 'plan-missing').hint.split('`');
  accepted(await scene.exec('sh', '-c', `${first} && ${second.replace('GOAL', 'Add twice to the library')}`));
  accepted(await scene.gate('verify'));
  assert.is(scene.git('rev-parse', 'fix'), tip);
});

test.slow()('committed build output may be built again, but what a branch ships of it must be true', async (scene) => {
  const { files, code, tests } = node('cp src/* dist && node --test');
  const built = (sum) => ({ 'dist/lib.js': code(sum, '')['src/lib.js'] });
  const settings = { 'tsconfig.json': '{\n  // "noEmit": true,\n  "outDir": "./dist/"\n}' };
  scene.repository({ ...files, ...settings, ...code('x + 1', ''), ...built('0'), ...tests(['adds', 'inc', 2, 3]) });
  const inspect = (edits) => scene.write(edits).gate('inspect', '--probe', '0');
  accepted(await inspect({ ...code('1 + x', ''), 'src/more.js': '' }));
  accepted(await inspect(built('1 + x')));
  assert.is(refused(await inspect(built('x - 1')), 'content-mismatch').path, 'dist/lib.js');
  refused(await inspect({ 'dist/lib.js': null, 'dist/keep': '' }), 'content-mismatch');
  scene.commit({ 'tsconfig.json': '{\n  "outDir": "dist",\n  "emitDeclarationOnly": true\n}', ...built('0') });
  assert.match(refused(await inspect(code('x + 1', '')), 'surprise-file').hint, '"generated"');
});

test.run();
