import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, blocked, refused, says } from '../support/expect.js';
import { PLAN, RECEIPT } from '../support/receipts.js';
import { MENDED } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations("coding agents' hooks");

const SETTINGS = { claude: '.claude/settings.json', codex: '.codex/hooks.json', gemini: '.gemini/settings.json' };

const PAYLOADS = {
  claude: (cwd, path) => ({
    cwd,
    hook_event_name: 'PreToolUse',
    tool_name: 'Write',
    tool_input: { file_path: join(cwd, path), content: 'x' },
  }),
  codex: (cwd, path) => ({
    cwd,
    tool_name: 'apply_patch',
    tool_input: {
      command: `*** Begin Patch\n*** Update File: lib/add.sh\n*** Move to: ${path}\n@@\n-a\n+*** Add File: only/text\n*** End Patch`,
    },
  }),
  gemini: (cwd, path) => ({
    cwd,
    hook_event_name: 'BeforeTool',
    tool_name: 'replace',
    tool_input: { file_path: path },
  }),
};

const ask = (scene, payload, command = 'gate hook before-write') =>
  scene.launch('/bin/sh', ['-c', command], { input: typeof payload === 'string' ? payload : JSON.stringify(payload) })
    .ended;

for (const [agent, file] of Object.entries(SETTINGS)) {
  test(`${agent}: the installed command blocks an unplanned write with exit 2, and is silent otherwise`, async (scene) => {
    const work = await scene.project().start();
    accepted(await scene.gate('install', '--agent', agent));
    const [{ hooks }] = Object.values(JSON.parse(scene.read(file)).hooks)[0];
    const write = (where, path) => ask(where, PAYLOADS[agent](where.dir, path), hooks[0].command);
    assert.equal(await write(work, 'lib/add.sh'), { exit: 0, stdout: '', stderr: '', text: '' });
    const stopped = await write(work, 'lib/new/other.sh');
    assert.equal([stopped.exit, stopped.stdout], [2, '']);
    says(stopped, 'lib/new/other.sh', 'The plan allows: lib/add.sh');
    accepted(await write(scene, 'anything'));
    assert.is((await write(work.with({ PATH: '/nowhere' }), 'lib/add.sh')).exit, 2);
    accepted(await scene.gate('uninstall'));
    assert.not.ok(scene.has(dirname(file)));
  });
}

test('session-start tells the rules that hold here, and nothing where there is no policy', async (scene) => {
  const told = async (where) => {
    const { stdout, exit } = await ask(where, { cwd: where.dir }, 'gate hook session-start');
    assert.is(exit, 0);
    return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
  };
  assert.is(await told(scene.at('../other').repository({ a: 'a' })), '');
  assert.match(await told(scene.project()), /--switch --file PATH[\s\S]*'lib\/\*\*'[\s\S]*sh spec\/add.sh/);
  assert.match(await told(await scene.start()), /agent\/add[\s\S]*lib\/add.sh[\s\S]*gate attest/);
});

test('stop sends an agent back for each kind of unfinished work, and never twice or on an error', async (scene) => {
  const work = await scene.project().start();
  const reason = async (where, more) => {
    const { stdout, exit } = await ask(where, { cwd: where.dir, ...more }, 'gate hook stop');
    assert.is(exit, 0);
    return stdout && JSON.parse(stdout).reason;
  };
  assert.match(await reason(work), '[empty-change]');
  assert.match(await reason(work.write({ 'lib/add.sh': MENDED, stray: 'x' })), '[surprise-file]');
  assert.match(await reason(work.write({ stray: null })), 'gate attest --commit');
  for (const more of [{ stop_hook_active: true }, { permission_mode: 'plan' }]) assert.is(await reason(work, more), '');
  work.write({ '.bashrc': '' }, work.dir, 0o444);
  accepted(await work.gate('attest', '--commit'));
  assert.equal([await reason(work), await reason(scene.write({ stray: 'x' }))], ['', '']);
  assert.is((await ask(work, 'not JSON', 'gate hook stop')).exit, 1);
});

test("--user leaves the project alone, and a release's single hook gains the other two", async (scene) => {
  const released = {
    hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'gate hook before-write || exit 2' }] }] },
  };
  scene.project().write({ [SETTINGS.claude]: JSON.stringify(released) }, scene.home);
  accepted(await scene.gate('install', '--agent', 'claude', '--agent', 'opencode', '--user'));
  const { hooks } = JSON.parse(scene.read(join(scene.home, SETTINGS.claude)));
  assert.equal(
    [Object.keys(hooks), hooks.PreToolUse],
    [['PreToolUse', 'SessionStart', 'Stop'], released.hooks.PreToolUse],
  );
  assert.is(scene.git('status', '--short'), '');
  accepted(await scene.gate('uninstall', '--user'));
  assert.equal(
    ['.claude', '.config/opencode'].filter((folder) => scene.has(join(scene.home, folder))),
    [],
  );
});

test('--agent may be repeated', async (scene) => {
  const present = () => Object.values(SETTINGS).map((file) => scene.has(file));
  accepted(await scene.project().gate('install', '--agent', 'claude', '--agent', 'codex', '--agent', 'gemini'));
  assert.equal(present(), [true, true, true]);
  accepted(await scene.gate('uninstall', '--agent', 'claude', '--agent', 'gemini'));
  assert.equal(present(), [false, true, false]);
  refused(await scene.gate('install', '--agent', 'nobody'), 'usage');
});

test('the evidence, .git, the main checkout and a link to them are out of reach', async (scene) => {
  const work = await scene.project().start('lib/add.sh', 'lib/link');
  symlinkSync('../NOTES.txt', join(work.dir, 'lib/link'));
  const write = (path) => ask(work, PAYLOADS.gemini(work.dir, path));
  const cases = {
    [PLAN]: 'plan-changed',
    [RECEIPT]: 'receipt-invalid',
    'lib/link': 'surprise-file',
    [`${scene.dir}/lib/add.sh`]: 'surprise-file',
    [`${scene.dir}/.git/config`]: 'surprise-file',
  };
  for (const [path, code] of Object.entries(cases)) blocked(await write(path), code);
  accepted(await write(join(scene.top, 'notes-outside.txt')));
});

test('a call that writes nothing passes, and doubt blocks', async (scene) => {
  scene.project().git('switch', '-qc', 'agent/bare');
  accepted(await ask(scene, { tool_name: 'Read', tool_input: { file_path: 'NOTES.txt' } }));
  blocked(await ask(scene, PAYLOADS.claude(scene.dir, 'lib/add.sh')), 'plan-missing', 'gate start');
  for (const payload of ['not JSON', { tool_name: 'Write', tool_input: {} }])
    assert.is((await ask(scene, payload)).exit, 2);
});

test('settings that are there are kept, and ones that cannot be read are left alone', async (scene) => {
  const theirs = {
    model: 'x',
    hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'mine' }] }] },
  };
  const saved = `\ufeff${JSON.stringify(theirs, null, 4).replaceAll('\n', '\r\n')}\r\n`;
  scene.project().write({ [SETTINGS.claude]: saved, [SETTINGS.gemini]: '{ "a": 1, }' });
  for (let count = 0; count < 2; count++) accepted(await scene.gate('install', '--agent', 'claude'));
  assert.is(JSON.parse(scene.read(SETTINGS.claude).slice(1)).hooks.PreToolUse.length, 2);
  assert.match(refused(await scene.gate('install', '--agent', 'gemini'), 'usage').message, 'trailing comma');
  accepted(await scene.gate('uninstall'));
  assert.equal([scene.read(SETTINGS.claude), scene.read(SETTINGS.gemini)], [saved, '{ "a": 1, }']);
});

test("a submodule in an agent's worktree is not to be written, no way out, and not discarded unasked", async (scene) => {
  const library = scene.at('../library').repository({ version: '1\n' });
  scene.project().git('submodule', '-q', 'add', library.dir, 'vendor');
  scene.commit();
  const work = await scene.start();

  const vendor = work.at('vendor');
  const write = (from, path) => ask(from, PAYLOADS.gemini(from.dir, path));
  blocked(await write(work, 'vendor/version'), 'surprise-file');
  blocked(await write(vendor, join(scene.dir, 'NOTES.txt')), 'surprise-file');
  accepted(await write(vendor, '../lib/add.sh'));
  accepted(await write(scene, 'vendor/version'));

  vendor.commit({ version: '2\n' });
  refused(await scene.gate('discard', 'add'), 'checkout-busy');
  accepted(await scene.gate('discard', 'add', '--force'));
});

test.run();
