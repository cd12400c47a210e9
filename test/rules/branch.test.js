import { chmodSync, cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused, says } from '../support/expect.js';
import { PLAN, RECEIPT, signAgain } from '../support/receipts.js';
import { BROKEN, MENDED, planAlsoWriting } from '../support/sample.js';
import { makeSigner, Scene } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('one difference from an accepted branch');

const commitOn = (scene, files) => scene.onBranch('agent/add', () => scene.commit(files));
const claiming = (edit) => (scene) => signAgain(scene, edit);
const setting = (key, value) => claiming((claim) => Object.assign(claim, { [key]: value }));

/** Each is applied to a fresh copy of one accepted change. */
const DIFFERENCES = {
  'the target has no policy': [(scene) => scene.commit({ '.gaterc.json': null }), 'policy-missing'],
  'the target has two policies': [(scene) => scene.commit({ '.gaterc.yml': 'version: 1' }), 'policy-invalid'],
  'no common history': [
    (scene) => scene.git('branch', '-f', 'agent/add', scene.git('commit-tree', '-m', 'x', 'agent/add^{tree}')),
    'history-unsupported',
  ],
  'a merge of another branch': [
    async (scene) => {
      await scene.onBranch('side', () => scene.commit());
      await scene.onBranch('agent/add', () => scene.git('merge', '-q', '--no-edit', 'side'));
    },
    'history-unsupported',
  ],
  'no plan': [(scene) => commitOn(scene, { '.gate': null }), 'plan-missing'],
  'a file added and removed again': [
    async (scene) => {
      await commitOn(scene, { secret: 'x' });
      await commitOn(scene, { secret: null });
    },
    'surprise-file',
  ],
  'a mode': [
    (scene) =>
      scene.onBranch('agent/add', () => {
        chmodSync(join(scene.dir, 'NOTES.txt'), 0o755);
        scene.commit();
      }),
    'surprise-file',
    'receipt-mismatch',
  ],
  'a planned file that was a symlink for a while': [
    (scene) =>
      scene.onBranch('agent/add', () => {
        symlinkSync('/etc/hosts', join(scene.write({ 'lib/add.sh': null }).dir, 'lib/add.sh'));
        scene.commit();
        scene.git('revert', '--no-edit', 'HEAD');
      }),
    'path-escape',
  ],
  'a plan changed and restored': [
    (scene) =>
      scene.onBranch('agent/add', () => {
        scene.commit({ [PLAN]: JSON.stringify(planAlsoWriting('lib/b')) });
        scene.git('revert', '--no-edit', 'HEAD');
      }),
    'plan-changed',
  ],
  'no receipt': [(scene) => commitOn(scene, { [RECEIPT]: null }), 'receipt-missing'],
  'a check that is new': [
    (scene) => scene.editPolicy((_, contract) => Object.assign(contract, { checks: ['true'] })),
    'receipt-insufficient',
  ],
  'an edit after the test': [
    (scene) => commitOn(scene, { 'lib/add.sh': `${MENDED}# later\n` }),
    'content-mismatch',
    'receipt-mismatch',
  ],
  'another tree on a base that the target had': [
    claiming((_, { subject }) => Object.assign(subject[0].digest, { gitTree: '1'.repeat(40) })),
    'receipt-stale',
  ],
  'another tree on an unknown base': [
    claiming((claim, { subject }) => {
      subject[0].digest.gitTree = '1'.repeat(40);
      claim.baseCommit = '2'.repeat(40);
    }),
    'receipt-mismatch',
  ],
  'the target changed the same line': [
    (scene) => scene.commit({ 'lib/add.sh': 'add() { echo 1; }\n' }),
    'merge-conflict',
  ],
  'the target renamed the file': [
    (scene) => scene.commit({ 'lib/add.sh': null, 'tools/add.sh': BROKEN }),
    'receipt-mismatch',
  ],
};

const original = new Scene().project();
await original.change();
process.on('exit', () => original.dispose());

function copyInto(scene) {
  cpSync(original.dir, scene.dir, { recursive: true });
  return Object.assign(scene, { signer: original.signer, policy: structuredClone(original.policy) });
}

test('the unchanged branch is accepted, with no key, and when signed again with unknown fields', async (scene) => {
  const { gated, changes } = accepted(await copyInto(scene).write({ '.config': null }, scene.home).verify());
  assert.equal([gated, changes[0].status, changes[0].signer], [true, 'verified', 'tester']);
  await setting('future', { field: 1 })(scene);
  accepted(await scene.verify());
});

test.each(DIFFERENCES, async (scene, [differ, ...codes]) => {
  await differ(copyInto(scene));
  refused(await scene.verify(), ...codes);
});

test('a file that departs from its plan comes with a diff', async (scene) => {
  await commitOn(copyInto(scene), { 'lib/add.sh': `${MENDED}# later\n` });
  says(await scene.exec('gate', 'verify', 'agent/add'), '  | +# later');
});

test('a branch cannot bring its own policy, committed or not', async (scene) => {
  const stranger = makeSigner('stranger');
  await signAgain(copyInto(scene), () => {}, stranger);
  scene.write({ '.gaterc.json': JSON.stringify({ ...scene.policy, signers: [stranger.entry] }) });
  refused(await scene.verify(), 'signature-invalid');
  scene.git('switch', '-q', 'agent/add');
  scene.commit();
  refused(await scene.verify(), 'signature-invalid', 'surprise-file');
});

test('replace refs, grafts, tags and a hidden submodule change no answer', async (scene) => {
  const honest = copyInto(scene).git('rev-parse', 'agent/add');
  const bad = await scene.onBranch('agent/add', () => {
    scene.git('update-index', '--add', '--cacheinfo', `160000,${honest},sub`);
    scene.git('commit', '-qm', 'Add a submodule');
    return scene.git('rev-parse', 'HEAD');
  });
  scene.git('tag', 'agent/add', honest);
  scene.git('tag', 'main', bad);
  scene.git('replace', bad, honest);
  scene.git('config', 'core.useReplaceRefs', 'true');
  scene.write({ '.git/info/grafts': `${bad}\n`, '.gitmodules': '[submodule "sub"]\npath = sub\nignore = all\n' });
  assert.is(refused(await scene.verify(), 'surprise-file', 'receipt-mismatch').path, 'sub');
  refused(await scene.verify('--base', 'main'), 'surprise-file', 'receipt-mismatch');
});

test("a personal merge driver doesn't hide a conflict", async (scene) => {
  copyInto(scene).commit({ 'lib/add.sh': 'add() { echo 1; }\n' });
  scene.git('config', 'merge.theirs.driver', 'cp %B %A');
  scene.write({ '.git/info/attributes': '* merge=theirs\n' });
  refused(await scene.verify(), 'merge-conflict');
});

test.run();
