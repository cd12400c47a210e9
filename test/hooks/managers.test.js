import { readdirSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { accepted, blocked } from '../support/expect.js';
import { PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('hook managers');

async function refusesSurprises(scene) {
  const tree = await scene.withRemote().start();
  tree.write({ 'lib/b.sh': '' }).git('add', '--all');
  blocked(await tree.exec('git', 'commit', '-m', 'Work'), 'surprise-file');
  tree.commit();
  blocked(await scene.exec('git', 'push', 'origin', 'agent/add'), 'surprise-file');
}

async function joinsAndLeaves(scene, file, settings, reinstall) {
  scene.project({ files: { [file]: settings } });
  accepted(await scene.exec(...reinstall));
  accepted(await scene.gate('install'));
  assert.equal(accepted(await scene.gate('install')).written, []);
  scene.commit({ [file]: `${scene.read(file)}# edited\n` });
  accepted(await scene.exec(...reinstall));
  assert.equal(
    readdirSync(`${scene.dir}/.git/hooks`).filter((name) => /\.(old|legacy)$/.test(name)),
    [],
  );
  accepted(await scene.gate('doctor'));
  await refusesSurprises(scene);
  scene.write({ 'NOTES.txt': '' });
  accepted(await scene.exec('git', 'commit', '-am', 'A person works'));
  assert.ok(scene.has('.git/theirs-ran'));
  accepted(await scene.gate('uninstall'));
  scene.commit();
  assert.is(scene.read(file), `${settings}# edited\n`);
  assert.not.match(scene.git('ls-files'), 'plangate');
}

const THEIRS = 'touch .git/theirs-ran';

test.needs('lefthook')('gate joins lefthook, survives its reinstall, and leaves as it came', (scene) => {
  const settings = `pre-commit:\n  commands:\n    theirs:\n      run: ${THEIRS} || true\n`;
  return joinsAndLeaves(scene, 'lefthook.yml', settings, ['lefthook', 'install', '--force']);
});

test.needs('pre-commit')('gate joins pre-commit, survives its reinstall, and leaves as it came', (scene) => {
  const hook = `{ id: a, name: a, language: system, entry: "sh -c '${THEIRS} || true'" }`;
  const settings = `repos: # ours\r\n# first\r\n-   repo: local\r\n    hooks: [${hook}]\r\n`;
  return joinsAndLeaves(scene, '.pre-commit-config.yaml', settings, ['pre-commit', 'install', '--overwrite']);
});

test.slow('pre-commit')("the package's own pre-commit hook calls gate", async (scene) => {
  const source = scene
    .at('../source')
    .repository({ '.pre-commit-hooks.yaml': scene.read(`${PROJECT}/.pre-commit-hooks.yaml`) });
  const repos = [{ repo: source.dir, rev: source.git('rev-parse', 'HEAD'), hooks: [{ id: 'plangate' }] }];
  scene.project({ files: { '.pre-commit-config.yaml': JSON.stringify({ repos }) } });
  accepted(await scene.exec('pre-commit', 'install'));
  assert.not.match(accepted(await scene.gate('install')).written.join(), 'config.yaml');
  await refusesSurprises(scene);
});

test.run();
