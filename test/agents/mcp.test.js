import { readdirSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import * as assert from 'uvu/assert';
import { codesOf } from '../support/expect.js';
import { MENDED } from '../support/sample.js';
import { isAlive, situations, until } from '../support/situations.js';

const test = situations('gate mcp');

async function connected(scene, work) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: 'gate', args: ['mcp'], cwd: scene.dir, env: scene.env }));
  const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
  await work(call, client).finally(() => client.close());
}

function accepts({ isError, structuredContent: result, content }) {
  assert.equal([isError, result?.findings], [false, []], content[0].text);
  return result;
}

const refuses = ({ isError, structuredContent }, code) =>
  assert.equal([isError, codesOf(structuredContent.findings)], [true, [code]]);

test('an agent that never runs git gets from a goal to a verified branch in its own checkout', (scene) =>
  connected(scene.project({ contract: { amendable: true } }), async (call, client) => {
    const names = (await client.listTools()).tools.map(({ name }) => name);
    assert.equal(names.sort(), ['amend', 'attest', 'inspect', 'list', 'start', 'tool_run', 'verify']);
    accepts(await call('start', { goal: 'Make add add', name: 'add', file: ['lib/add.sh'], switch: true }));
    scene.write({ 'lib/add.sh': MENDED, 'lib/b.sh': 'b\n' });
    refuses(await call('attest', { commit: true }), 'surprise-file');
    accepts(await call('amend', { file: ['lib/b.sh'] }));
    const before = scene.state();
    accepts(await call('attest', { commit: true, dryRun: true }));
    assert.is(scene.state(), before);
    const steps = [];
    accepts(await call('attest', { commit: true }, { onprogress: ({ message }) => steps.push(message) }));
    assert.ok(steps.includes('Testing: sh spec/add.sh'), `${steps}`);
    assert.equal(accepts(await call('verify', {})), (await scene.gate('verify')).json);
    assert.is(accepts(await call('list', {})).changes[0].status, 'verified');
    assert.is(scene.git('status', '--short'), '');
    assert.is((await call('list', { prune: true })).isError, true);
  }));

test('a cancelled call ends its test and tidies up, and the call beside it goes on', async (scene) => {
  scene.project();
  const [slow, quick] = [
    await scene.start(),
    scene.at((await scene.gate('start', 'Make add add', '--file', 'lib/add.sh')).json.worktree),
  ];
  slow.commit({ 'lib/add.sh': `echo $$ > ${scene.top}/pid; sleep 600\n` });
  quick.commit({ 'lib/add.sh': MENDED });
  await connected(scene, async (call) => {
    const controller = new AbortController();
    const cancelled = call('attest', { cwd: slow.dir }, { signal: controller.signal }).catch(() => 'cancelled');
    await until(() => scene.has('../pid') && scene.read('../pid'), 'the test');
    const beside = call('attest', { cwd: quick.dir });
    controller.abort();
    assert.is(await cancelled, 'cancelled');
    accepts(await beside);
    await until(() => !isAlive(scene.read('../pid')) && readdirSync(scene.env.TMPDIR).length === 0, 'the tidying');
  });
});

test('tool_run goes through the maintenance gate, and is logged', (scene) => {
  const tools = { greet: { effect: 'Greets', program: 'echo', arguments: ['hello'] } };
  const proposal = { tool: 'greet', arguments: ['hello'], confidence: 1, expected_effect: 'Greets' };
  return connected(scene.project({ policy: { tools } }), async (call) => {
    assert.is(accepts(await call('tool_run', { proposal })).output, 'hello\n');
    refuses(await call('tool_run', { proposal: { ...proposal, tool: 'rm' } }), 'tool-forbidden');
    refuses(await call('tool_run', {}), 'usage');
    assert.is((await scene.gate('tool', 'log')).json.entries.length, 2);
  });
});

test.run();
