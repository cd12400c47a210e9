import { symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused, says } from '../support/expect.js';
import { chat, isPortable, useModel } from '../support/model-server.js';
import { envelopeOf } from '../support/receipts.js';
import { ADD_TEST, BROKEN } from '../support/sample.js';
import { makeSigner } from '../support/scene.js';
import { situations, until } from '../support/situations.js';

const test = situations('the maintenance gate');

const LOG = '.git/gate/tools.jsonl';
const shell = (script, more) => ({ effect: 'Does it', program: 'sh', arguments: ['-c', script], ...more });
const writer = (script, more) => shell(script, { writes: ['out'], dryRun: 'true', ...more });
const QUIET = { before: [{ quiet: 'out', seconds: 600 }] };

const withTool = (scene, tool) => scene.project({ policy: { tools: { it: tool } }, files: { '.gitignore': 'out\n' } });
const propose = (scene, more, ...flags) => {
  const proposal = {
    tool: 'it',
    arguments: scene.policy.tools.it.arguments,
    confidence: 0,
    expected_effect: 'Does it',
    ...more,
  };
  return scene.gate('tool', 'run', '--proposal', scene.input(proposal), ...flags);
};

function rejected(result, step, code) {
  const found = refused(result, code);
  assert.equal([result.json.decision.outcome, result.json.decision.step], ['rejected', step]);
  return found;
}

test.each(
  {
    'an unlisted tool': [shell('true'), { tool: 'constructor' }, 1, 'tool-forbidden'],
    'a fifth key': [shell('true'), { force: true }, 1, 'proposal-invalid'],
    'another effect': [shell('true'), { expected_effect: 'Does more' }, 1, 'proposal-invalid'],
    'another literal': [shell('true'), { arguments: ['-c', 'touch ran'] }, 2, 'proposal-invalid'],
    'a failing dry run': [writer('touch ran', { dryRun: 'false' }), {}, 3, 'dry-run-failed'],
    'a dry run that writes elsewhere': [writer('touch ran', { dryRun: 'rm NOTES.txt' }), {}, 3, 'dry-run-failed'],
    'a failing condition': [shell('touch ran', { before: [{ command: 'false' }] }), {}, 4, 'state-unsafe'],
    'a condition that stops holding': [
      shell('touch ran', { before: [{ command: 'mkdir out' }] }),
      {},
      4,
      'state-unsafe',
    ],
    'a missing program': [{ ...shell('true'), program: 'no-such-tool' }, {}, 5, 'command-not-found'],
    'a failing tool': [shell('exit 3'), {}, 5, 'tool-failed'],
    'a slow tool': [shell('sleep 300', { timeoutSeconds: 1 }), {}, 5, 'tool-failed'],
    'too much output': [shell('echo 1234', { maxOutputBytes: 4 }), {}, 6, 'postcondition-failed'],
    'a promise not kept': [writer('true', { after: [{ exists: 'out/x' }] }), {}, 6, 'postcondition-failed'],
    'a write to a file with unsaved edits': [writer('echo theirs > NOTES.txt'), {}, 6, 'postcondition-failed'],
  },
  async (scene, [tool, more, step, code]) => {
    rejected(await propose(withTool(scene, tool).write({ 'NOTES.txt': 'unsaved' }), more), step, code);
    assert.not.ok(scene.has('ran'));
    assert.is(accepted(await scene.gate('tool', 'log')).entries[0].decision.reasons[0].code, code);
  },
);

test("path slots get a plan's checks", async (scene) => {
  withTool(scene, { effect: 'Does it', program: 'cat', arguments: [{ paths: '**/*.sh' }] });
  symlinkSync('..', join(scene.dir, 'up'));
  const cases = {
    '-n.sh': 'proposal-invalid',
    '@a.sh': 'proposal-invalid',
    './a.sh': 'proposal-invalid',
    '../a.sh': 'path-escape',
    'up/a.sh': 'path-escape',
    'NOTES.txt': 'path-forbidden',
  };
  for (const [path, code] of Object.entries(cases))
    rejected(await propose(scene, { arguments: ['lib/add.sh', path] }), 2, code);
  rejected(await propose(scene, { arguments: [] }), 2, 'proposal-invalid');
  assert.is(
    accepted(await propose(scene.at('spec'), { arguments: ['lib/add.sh', 'spec/add.sh'] })).output,
    BROKEN + ADD_TEST,
  );
});

test("quiet ignores the dry run's own writes, also an earlier one's, and names another's", async (scene) => {
  withTool(scene, writer('true', { ...QUIET, dryRun: 'touch out/stamp {tmp}/x' })).write({ 'out/a/b/c': '' });
  accepted(await scene.exec('sh', '-c', 'find out -exec touch -t 200001010000 {} +'));
  assert.is(accepted(await propose(scene, {}, '--dry-run')).decision.outcome, 'dry-run');
  accepted(await propose(scene));
  const { path, state } = rejected(await propose(scene.write({ 'out/a/b/c': 'theirs' })), 4, 'state-unsafe');
  assert.match(`${path} ${state}`, /^out\/a\/b\/c modified \d+ seconds? ago$/);
});

test('one writer holds the lock, and that of a killed one lapses', async (scene) => {
  withTool(scene, writer('mkdir out || exit 0; sleep 300'));
  const file = scene.input({
    tool: 'it',
    arguments: scene.policy.tools.it.arguments,
    confidence: 1,
    expected_effect: 'Does it',
  });
  const { child, ended } = scene.launch('gate', ['tool', 'run', '--proposal', file]);
  await until(() => scene.has('out'), 'the tool to start');
  rejected(await propose(scene), 3, 'state-unsafe');
  child.kill('SIGKILL');
  await ended;
  utimesSync(join(scene.dir, '.git/gate/tools.lock'), 1, 1);
  accepted(await propose(scene));
});

test('the log stays whole with many writers, outlives its signer, and names a damaged line', async (scene) => {
  withTool(scene, shell('true'));
  await Promise.all(Array.from({ length: 6 }, () => propose(scene, { arguments: Array(100).fill('x'.repeat(1000)) })));
  scene.write({ [LOG]: `${scene.read(LOG)}{"cut short` });
  accepted(await propose(scene));
  const [first] = scene.read(LOG).split('\n');
  const forged = envelopeOf(JSON.parse(Buffer.from(JSON.parse(first).payload, 'base64')), makeSigner('stranger'));
  scene.write({ [LOG]: `${scene.read(LOG)}${JSON.stringify(forged)}\n` }).editPolicy((policy) => policy.signers.pop());
  const result = await scene.gate('tool', 'log');
  refused(result, 'signature-invalid');
  assert.equal(
    result.json.entries.map(({ line }) => line),
    [1, 2, 3, 4, 5, 6, 8],
  );
  says(result, 'line 7 of the tool log is damaged', 'line 9 of the tool log has no valid signature');
  refused(await propose(scene), 'key-unlisted');
});

test('a request becomes one proposal, and a model may find that no tool fits', async (scene) => {
  const answers = [
    { tool: 'it', arguments: ['-c', 'echo done'], confidence: 0.1, expected_effect: 'Does it' },
    { tool: '(none)' },
  ];
  const requests = await useModel(withTool(scene, shell('echo done')), () => chat(answers.shift()));
  assert.is((await scene.exec('gate', 'tool', 'run', 'do it')).stdout, "done\nDone: it -c 'echo done'\n");
  rejected(await scene.gate('tool', 'run', 'make tea'), 1, 'proposal-invalid');
  assert.equal(
    requests.map(({ body }) => isPortable(body.response_format.json_schema.schema)),
    [true, true],
  );
});

test('a call that is interrupted is logged, and does not claim that nothing ran', async (scene) => {
  withTool(scene, writer('mkdir out; kill -TERM $PPID; sleep 300'));
  assert.match(rejected(await propose(scene), 5, 'interrupted').hint, 'nothing was undone');
  assert.is(accepted(await scene.gate('tool', 'log')).entries[0].decision.reasons[0].code, 'interrupted');
});

test.run();
