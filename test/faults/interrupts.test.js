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

/** Puts a git in front of the real one that runs `action` instead of, or before, its Nth call. */
function sabotaged(scene, action, nth) {
  const folder = mkdtempSync(join(scene.top, 'saboteur-'));
  const script = `n=1; until mkdir ${folder}/$n 2>/dev/null || [ $n = 999 ]; do n=$((n + 1)); done; if [ $n = ${nth} ]; then ${action}; fi`;
  scene.write({ git: `#!/bin/sh\n${script}\nexec ${REAL_GIT} "$@"\n` }, folder, 0o755);
  return {
    scene: scene.with({ PATH: `${folder}:${scene.env.PATH}` }),
    wasReached: () => existsSync(`${folder}/${nth}`),
  };
}

async function atEveryGitCall(scene, action, attempt, check) {
  for (let nth = 1; ; nth++) {
    const sabotage = sabotaged(scene, action, nth);
    const result = await attempt(sabotage.scene);
    if (sabotage.wasReached()) {
      await check(result, `at git call ${nth}`);
    } else {
      assert.ok(nth > 4);
      accepted(result);
      return;
    }
  }
}

const FAIL = 'echo "fatal: sabotaged" >&2; exit 1';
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
  const signal = 'if [ $((n % 2)) = 0 ]; then kill -INT $PPID $$; else kill -TERM $PPID; fi';
  await atEveryGitCall(scene, signal, runAndKeep, (result, where) => {
    refused(withJson(result), 'interrupted');
    assert.is(scene.state(), before, where);
  });
});

test('Ctrl-C while a failed run is being undone leaves nothing', async (scene) => {
  const before = scene.project(QUICK).state();
  const folder = mkdtempSync(join(scene.top, 'saboteur-'));
  const git = `#!/bin/sh
    case "$*" in *update-ref*) touch ${folder}/failed; ${FAIL} ;; esac
    if [ -e ${folder}/failed ] && mkdir ${folder}/signalled 2>/dev/null; then kill -INT $PPID $$; fi
    exec ${REAL_GIT} "$@"\n`;
  scene.write({ git }, folder, 0o755);
  refused(withJson(await runAndKeep(scene.with({ PATH: `${folder}:${scene.env.PATH}` }))), 'interrupted');
  assert.is(scene.state(), before);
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
