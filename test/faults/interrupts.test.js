import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { plan } from '../support/sample.js';
import { withJson } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('faults at every step');

const REAL_GIT = spawnSync('which', ['git'], { encoding: 'utf8' }).stdout.trim();

/** Puts a git in front of the real one that runs `script` first. It may keep notes in `$notes`. */
function withScriptBeforeGit(scene, script) {
  const notes = mkdtempSync(join(scene.top, 'saboteur-'));
  // The scripts signal their parent, and an orphan's parent is the system's init.
  const guarded = `if grep -qa gate /proc/$PPID/cmdline; then ${script}; fi`;
  scene.write({ git: `#!/bin/sh\nnotes=${notes}\n${guarded}\nexec ${REAL_GIT} "$@"\n` }, notes, 0o755);
  return { scene: scene.with({ PATH: `${notes}:${scene.env.PATH}` }), notes };
}

/** Runs `action` instead of, or before, the Nth git call. */
function sabotaged(original, action, nth) {
  const script = `n=1; until mkdir $notes/$n 2>/dev/null || [ $n = 999 ]; do n=$((n + 1)); done; if [ $n = ${nth} ]; then ${action}; fi`;
  const { scene, notes } = withScriptBeforeGit(original, script);
  return { scene, wasReached: () => existsSync(`${notes}/${nth}`) };
}

/** `npm run test:all` tries every call. Otherwise each sweep takes every fourth, and each starts at another. */
const STRIDE = process.env.GATE_TEST_ALL ? 1 : 4;
let sweeps = 0;

async function atEveryGitCall(scene, action, attempt, check) {
  for (let nth = 1 + (sweeps++ % STRIDE); ; nth += STRIDE) {
    const sabotage = sabotaged(scene, action, nth);
    const result = await attempt(sabotage.scene);
    if (sabotage.wasReached()) {
      await check(result, `at git call ${nth}`);
    } else {
      assert.ok(nth > 3);
      accepted(result);
      return;
    }
  }
}

const FAIL = 'echo "fatal: sabotaged" >&2; exit 1';
const NO_PIPES = '</dev/null >/dev/null 2>&1';
const LATE_CTRL_C = `(sleep 0.1; kill -INT $PPID) ${NO_PIPES} & kill -INT $$`;
const runAndKeep = (scene) =>
  scene.launch('gate', ['run', '--plan', scene.input(plan()), '--name', 'add', '--keep', '--base', 'main', '--json'])
    .ended;
const QUICK = { contract: { failFirst: false } };

test('a failing git call never lets a run pass or leave anything', async (scene) => {
  const before = scene.project(QUICK).state();
  await atEveryGitCall(scene, FAIL, runAndKeep, (result, where) => {
    assert.match(refused(withJson(result), 'git-failed').message, 'sabotaged', where);
    assert.is(scene.state(), before, where);
  });
});

test('a failing git call never lets verify, audit or a hook pass', async (scene) => {
  await scene.project().withRemote().change();
  scene.commit({ 'NOTES.txt': 'moved' });
  scene.git('switch', '-q', 'agent/add');
  const input = `refs/heads/agent/add ${scene.git('rev-parse', 'HEAD')} refs/heads/agent/add ${'0'.repeat(40)}\n`;
  for (const args of [['verify'], ['audit', 'agent/add'], ['hook', 'pre-commit'], ['hook', 'pre-push']]) {
    const attempt = (where) => where.launch('gate', args, { input }).ended;
    await atEveryGitCall(scene, FAIL, attempt, (result, where) =>
      assert.is(result.exit, 2, `${args} ${where}: ${result.text}`),
    );
  }
});

test('Ctrl-C or SIGTERM at any git call leaves nothing', async (scene) => {
  const before = scene.project(QUICK).state();
  // Without the sleep, the last git could finish the run before the signal is delivered.
  const signal = `if [ $((n / ${STRIDE} % 2)) = 0 ]; then kill -INT $PPID $$; else kill -TERM $PPID; sleep 2 ${NO_PIPES}; fi`;
  await atEveryGitCall(scene, signal, runAndKeep, (result, where) => {
    refused(withJson(result), 'interrupted');
    assert.is(scene.state(), before, where);
  });
});

test('Ctrl-C that ends a git before it reaches gate is an interrupt, and a git killed alone is not', async (scene) => {
  const before = scene.project(QUICK).state();
  for (const command of ['cat-file', 'commit-tree', 'worktree add']) {
    const endings = {
      interrupted: LATE_CTRL_C,
      'git-failed': 'kill -9 $$',
    };
    for (const [code, action] of Object.entries(endings)) {
      const sabotage = withScriptBeforeGit(scene, `case "$*" in *'${command}'*) ${action} ;; esac`);
      refused(withJson(await runAndKeep(sabotage.scene)), code);
      assert.is(scene.state(), before, command);
    }
  }
});

test('a signal that comes during synchronous work is honoured before the next step', async (scene) => {
  const source = `import { readFile } from 'node:fs/promises';
    import { RequestScope, SILENT } from '${import.meta.resolve('../../src/system/request.ts')}';
    const request = new RequestScope(SILENT);
    process.on('SIGINT', (signal) => request.cancel(signal));
    await readFile('/dev/null');
    process.kill(process.pid, 'SIGINT');
    await request.stopIfCancelled().catch(({ findings }) => console.log(findings[0].code));`;
  const { text } = await scene
    .project()
    .exec('node', '--import', import.meta.resolve('tsx'), '--input-type=module', '-e', source);
  assert.is(text.trim(), 'interrupted');
});

test('Ctrl-C while a failed run is being undone leaves nothing', async (scene) => {
  const before = scene.project(QUICK).state();
  // The git after the interrupted one is slow, so a signal that is still on its way would catch it running.
  const script = `case "$*" in *update-ref*) touch $notes/failed; ${FAIL} ;; esac
    if [ -e $notes/failed ] && mkdir $notes/signalled 2>/dev/null; then ${LATE_CTRL_C}; fi
    if [ -e $notes/signalled ] && mkdir $notes/slowed 2>/dev/null; then sleep 1; fi`;
  refused(withJson(await runAndKeep(withScriptBeforeGit(scene, script).scene)), 'interrupted');
  assert.is(scene.state(), before);
});

test('Ctrl-C that also ends a git of the undoing of `start` leaves nothing', async (scene) => {
  const before = scene
    .project({ contract: { link: ['deps'] }, files: { '.gitignore': 'deps\n' } })
    .write({ 'deps/x': '' })
    .state();
  const script = 'if [ -e $notes/copying ] && mkdir $notes/killed 2>/dev/null; then kill -INT $$; fi';
  const sabotage = withScriptBeforeGit(scene, script);
  scene.write({ cp: `#!/bin/sh\ntouch ${sabotage.notes}/copying; kill -INT $PPID; sleep 60\n` }, sabotage.notes, 0o755);
  refused(await sabotage.scene.gate('start', 'Make add add', '--file', 'lib/add.sh'), 'interrupted');
  assert.equal([scene.state(), existsSync(`${sabotage.notes}/killed`)], [before, true]);
});

test('after kill -9 at any git call, the next run works and tidies up', async (scene) => {
  const before = scene.project(QUICK).state();
  const lock = join(scene.dir, '.git/gate/branches.lock');
  await atEveryGitCall(scene, 'kill -9 $PPID; exit 1', runAndKeep, async (_result, where) => {
    // Ages the lock, to spare waiting for it to lapse.
    if (existsSync(lock)) utimesSync(lock, 1, 1);
    if (scene.state() === before) return;
    // Any run tidies up before it tests, and one that is refused is the quickest.
    refused(await scene.run(plan({ path: 'lib/add.sh', content: '#' })), 'test-failed');
    assert.is(scene.state(), before, where);
  });
});

test.run();
