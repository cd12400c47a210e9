import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, blocked, codesOf, refused, says } from '../support/expect.js';
import { makeSigner } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('installing the hooks');

const commit = (scene) => scene.exec('git', 'commit', '-qm', 'Work', '--allow-empty');
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter(
      (entry) => entry.isFile() && !/\.git\/(objects|index|logs|packed-refs)/.test(join(entry.parentPath, entry.name)),
    )
    .map(({ parentPath, name }) => `${join(parentPath, name)} ${readFileSync(join(parentPath, name))}`)
    .sort();

async function blocksAgents(scene) {
  scene.git('switch', '-qc', `agent/x${process.hrtime.bigint()}`);
  blocked(await commit(scene), 'plan-missing');
}

test('an earlier hook keeps its name, its helpers and its input, and comes back', async (scene) => {
  const hooks = {
    'pre-push': '#!/bin/sh\n. "$(dirname "$0")/helper"\n',
    helper: `{ echo "$(basename "$0") $1"; cat; } > ${scene.top}/seen; exit 7\n`,
  };
  scene.project().withRemote().write(hooks, join(scene.dir, '.git/hooks'), 0o755);
  const before = filesIn(scene.dir);
  accepted(await scene.gate('install'));
  const installed = filesIn(scene.dir);
  assert.equal([accepted(await scene.gate('install')).written, filesIn(scene.dir)], [[], installed]);
  assert.is.not((await scene.exec('git', 'push', 'origin', 'main:a', 'main:b')).exit, 0);
  assert.match(scene.read('../seen'), /^pre-push origin\n.* refs\/heads\/a 0+\n.* refs\/heads\/b 0+\n$/);
  accepted(await scene.gate('uninstall'));
  assert.equal(filesIn(scene.dir), before);
});

test('with a bare PATH the hooks still work, and without gate they block with the remedy', async (scene) => {
  accepted(await scene.project().gate('install'));
  mkdirSync(join(scene.top, 'bare'));
  symlinkSync(spawnSync('which', ['git'], { encoding: 'utf8' }).stdout.trim(), join(scene.top, 'bare/git'));
  const desktop = scene.with({ PATH: join(scene.top, 'bare') });
  accepted(await commit(desktop));
  await blocksAgents(desktop);
  scene.git('switch', '-q', 'main');
  scene.git('config', 'gate.script', '/moved/away');
  const result = await commit(desktop.with({ PATH: `${scene.top}/bare` }));
  assert.is(result.exit, 1);
  says(result, 'cannot find gate', 'gate install');
});

test('a hooks folder outside the repository is never written to', async (scene) => {
  scene.project().write({ 'shared/pre-commit': '#!/bin/sh\n' }, scene.top, 0o755);
  scene.git('config', '--global', 'core.hooksPath', join(scene.top, 'shared'));
  const { hint } = refused(await scene.gate('install'), 'hooks-inactive');
  accepted(await scene.exec('sh', '-c', `${/`(git config.*?)`/.exec(hint)[1]} && gate install`));
  assert.equal(readdirSync(join(scene.top, 'shared')), ['pre-commit']);
  await blocksAgents(scene);
});

test('a Node project gets husky, and is as it was after uninstall', async (scene) => {
  scene.project({ files: { 'package.json': '{\n\t"name": "x",\n\t"scripts": {\n\t\t"prepare": "tsc"\n\t}\n}\n' } });
  const before = filesIn(scene.dir);
  accepted(await scene.gate('install'));
  assert.equal(
    [JSON.parse(scene.read('package.json')).scripts.prepare, scene.git('config', '--local', 'core.hooksPath')],
    ['tsc && (husky && sh .husky/plangate.sh || true)', '.husky/_'],
  );
  assert.equal(accepted(await scene.gate('install')).written, []);
  accepted(await scene.gate('uninstall'));
  assert.equal(filesIn(scene.dir), before);
});

test('under husky the gate goes first, earlier hooks get their input, and every worktree is armed', async (scene) => {
  const record = (name) => `cat > ${scene.top}/${name}\nexit 0\n`;
  scene
    .project({ files: { 'package.json': '{}', '.husky/pre-commit': 'exit 0\n', '.husky/pre-push': record('husky') } })
    .withRemote();
  scene
    .write({ '.git/hooks/pre-push': `#!/bin/sh\n${record('lfs')}` }, scene.dir, 0o755)
    .git('worktree', 'add', '-q', '../older');
  accepted(await scene.gate('install'));
  scene.commit();
  accepted(await scene.exec('git', 'push', 'origin', 'main'));
  for (const name of ['husky', 'lfs']) assert.match(scene.read(`../${name}`), /^refs\/heads\/main /);
  accepted(await scene.exec('git', 'worktree', 'add', '../newer'));
  const own = await scene.start();
  blocked(await commit(own.write({ stray: 'x' })), 'surprise-file');
  accepted(await scene.gate('doctor'));
  for (const worktree of ['../older', '../newer', '.']) await blocksAgents(scene.at(worktree));
});

test.needs('registry')('husky 8 stays in charge, runs each line once, and works in every worktree', async (scene) => {
  const script = '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n\necho theirs ran >&2\n';
  const manifest = JSON.stringify({ scripts: { prepare: 'husky install' }, devDependencies: { husky: '8' } });
  scene.project({ files: { 'package.json': manifest, '.gitignore': 'node_modules\n' } });
  scene.write({ '.husky/pre-commit': script }, scene.dir, 0o755);
  accepted(await scene.online().exec('npm', 'install'));
  accepted(await scene.gate('install'));
  assert.equal(
    [accepted(await scene.gate('install')).written, scene.git('config', '--local', 'core.hooksPath')],
    [[], '.husky'],
  );
  scene.commit();
  accepted(await scene.exec('git', 'worktree', 'add', '../newer'));
  const own = await scene.start();
  accepted(await scene.gate('doctor'));
  const runsGateThenTheirs = async (checkout) => {
    const { text } = await commit(checkout.with({ GATE_DEBUG: '1' }));
    assert.equal(
      text.match(/^debug: git (.* )?status |theirs ran/gm).map((line) => line.split(' ')[0]),
      ['debug:', 'theirs'],
    );
  };
  await runsGateThenTheirs(own);
  accepted(await scene.gate('discard', 'add'));
  scene.git('switch', '-qc', 'agent/here');
  accepted(await scene.gate('start', 'Make add add', '--here', '--file', 'lib/add.sh'));
  await runsGateThenTheirs(scene);
  await blocksAgents(scene.at('../newer'));
  accepted(await scene.gate('uninstall'));
  assert.equal([scene.read('.husky/pre-commit'), scene.git('config', '--local', 'core.hooksPath')], [script, '.husky']);
});

test('a husky script never chains to itself', async (scene) => {
  const script = `#!/bin/sh\necho ran >&2\n`;
  scene.project().write({ '.husky/pre-commit': script }, scene.dir, 0o755);
  scene.git('config', 'core.hooksPath', join(scene.dir, '.husky'));
  accepted(await scene.gate('install'));
  // So that a fault here ends.
  const guard = '[ -z "$NESTED" ] || exit 9; export NESTED=1\n';
  scene.write({ '.husky/pre-commit': scene.read('.husky/pre-commit').replace('\n', `\n${guard}`) });
  const { exit, text } = await commit(scene);
  assert.equal([exit, text], [0, 'ran\n']);
});

test("husky's folder is husky's, even by its absolute path", async (scene) => {
  // So that a fault here ends.
  const script = '[ -z "$NESTED" ] || exit 9; export NESTED=1\necho ran >&2\n';
  accepted(await scene.project({ files: { 'package.json': '{}', '.husky/pre-commit': script } }).gate('install'));
  scene.git('config', 'core.hooksPath', join(scene.dir, '.husky/_'));
  refused(await scene.gate('install', '--hooks', 'git'), 'usage');
  accepted(await scene.gate('install'));
  assert.not.match(scene.git('config', '--list') + scene.read('.husky/pre-commit'), /displaced/);
  const { exit, text } = await commit(scene);
  assert.equal([exit, text], [0, 'ran\n']);
  await blocksAgents(scene);
});

test('doctor finds hooks that are off, without running a foreign one, and install mends them', async (scene) => {
  accepted(await scene.project({ files: { 'package.json': '{}' } }).gate('install'));
  scene.git('worktree', 'add', '-q', '../unarmed');
  assert.is(refused(await scene.gate('doctor'), 'hooks-inactive').path, join(scene.top, 'unarmed'));
  scene.write({
    '.husky/pre-push': `touch ${scene.top}/ran\n`,
    '.husky/pre-commit': `exit 0\n${scene.read('.husky/pre-commit')}`,
  });
  says(await scene.gate('doctor'), 'does not reach gate');
  accepted(await scene.gate('install'));
  assert.equal(codesOf(accepted(await scene.gate('doctor')).notes), ['model-unset', 'results-unread']);
  assert.not.ok(scene.has('../ran'));
  refused(
    await scene.with({ HUSKY: '0', MODEL_BASE_URL: 'nonsense', GATE_KEY: makeSigner('x').pem }).gate('doctor'),
    'hooks-inactive',
    'model-unavailable',
    'key-unlisted',
  );
});

test('a hooks folder that husky displaces keeps running in every worktree, and comes back', async (scene) => {
  scene
    .project({ files: { 'package.json': '{\n  "name": "x"\n}\n' } })
    .write({ 'shared/pre-commit': '#!/bin/sh\necho shared ran >&2\n' }, scene.top, 0o755);
  scene.git('config', 'core.hooksPath', join(scene.top, 'shared'));
  const before = filesIn(scene.dir);
  refused(await scene.with({ HUSKY: '0' }).gate('install', '--hooks', 'husky'), 'hooks-inactive');
  assert.is(scene.git('status', '--short'), '');
  accepted(await scene.gate('install', '--hooks', 'husky'));
  const work = await scene.start();
  for (const checkout of [scene, work]) says(await checkout.exec('git', 'hook', 'run', 'pre-commit'), 'shared ran');
  accepted(await scene.gate('discard', 'add'));
  accepted(await scene.gate('uninstall'));
  assert.equal(filesIn(scene.dir), before);
});

test('hooks behind symlinks keep running, and lines added to a shim are kept', async (scene) => {
  scene
    .project()
    .write({ '.git/hooks': null })
    .write({ '.git/mine/pre-commit': '#!/bin/sh\necho "mine ran" >&2\n' }, scene.dir, 0o755);
  symlinkSync('mine', join(scene.dir, '.git/hooks'));
  symlinkSync('pre-commit', join(scene.dir, '.git/mine/pre-push'));
  accepted(await scene.gate('install'));
  scene.write({ '.git/hooks/pre-commit': `${scene.read('.git/hooks/pre-commit')}echo "added ran" >&2\n` });
  accepted(await scene.gate('install'));
  says(await commit(scene), 'mine ran', 'added ran');
  says(await scene.exec('git', 'hook', 'run', 'pre-push'), 'mine ran');
  await blocksAgents(scene);
});

test.needs('pre-commit')(
  'the pre-commit framework and the gate both run, whichever was installed last',
  async (scene) => {
    const hook = '{ id: a, name: theirs ran, entry: "true", language: system, always_run: true }';
    scene.project({ files: { '.pre-commit-config.yaml': `repos:\n- { repo: local, hooks: [${hook}] }\n` } });
    scene.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho mine ran\n' }, scene.dir, 0o755);
    const steps = ['gate install', 'pre-commit install', 'gate install', 'pre-commit install'];
    for (const [index, step] of [...steps, 'gate uninstall'].entries()) {
      accepted(await scene.exec(...step.split(' ')));
      scene.commit();
      const { exit, text } = await commit(scene);
      assert.equal(
        [exit, text.match(/\w+ ran/g)],
        [0, index ? ['mine ran', 'theirs ran'] : ['mine ran']],
        `${index} ${text}`,
      );
      if (index < steps.length) await blocksAgents(scene);
      scene.git('switch', '-q', 'main');
    }
  },
);

test('a relative hooks folder that a new worktree would lack is named, with a remedy that works', async (scene) => {
  scene.project().git('config', 'core.hooksPath', './.git/hooks');
  scene.git('worktree', 'add', '-q', '../linked');
  for (const command of ['install', 'doctor'])
    assert.match(refused(await scene.gate(command), 'hooks-inactive').hint, 'git config --unset core.hooksPath');
  scene.git('config', '--unset', 'core.hooksPath');
  accepted(await scene.gate('install'));
  await blocksAgents(scene.at('../linked'));

  scene.git('config', 'core.hooksPath', '.githooks');
  accepted(await scene.gate('install'));
  const notesOfStart = async () => accepted(await scene.gate('start', 'Make add add', '--file', 'lib/add.sh')).notes;
  assert.equal(codesOf(await notesOfStart()), ['manual-step']);
  scene.commit();
  assert.equal(await notesOfStart(), []);
});

test.run();
