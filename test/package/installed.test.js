import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { blockOf } from '../support/docs.js';
import { accepted, blocked, says } from '../support/expect.js';
import { plan, planAlsoWriting, planRunning } from '../support/sample.js';
import { PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('the installed package');
const online = test.needs('registry');

const SLUG_PROJECT = {
  '.gitignore': 'node_modules\n',
  'package.json': '{\n  "private": true,\n  "scripts": { "test": "node --test" }\n}\n',
  'src/slug.js': 'exports.slugify = (text) => text;\n',
  'test/slug.test.js': "require('node:assert').equal(require('../src/slug.js').slugify('A B'), 'a-b');\n",
};

/** The project as a fresh clone would have it, so that building it disturbs no other test. */
function sources(scene) {
  const copy = scene.at('../plangate');
  const skipped = /\/(\.git|node_modules|dist|generated|test)$|\.tgz$/;
  cpSync(PROJECT, copy.dir, { recursive: true, filter: (path) => !skipped.test(path.slice(PROJECT.length)) });
  return copy.repository({});
}

/** From here on, only an installed gate is to be found. */
function withoutOwnGate(scene) {
  rmSync(join(scene.top, 'bin/gate'));
  return Object.assign(scene.env, { npm_config_prefix: scene.top });
}

const shell = (scene, script) => scene.online().exec('sh', '-ec', script);

online("the README's commands, from install to a refusal", async (scene) => {
  withoutOwnGate(scene);
  accepted(await shell(sources(scene), blockOf('README.md', 'npm pack')));
  const planText = blockOf('docs/formats.md', '"test_command"');
  scene.repository(SLUG_PROJECT).env.MODEL_COMMAND = `cat ${scene.input(planText)}`;
  says(
    await shell(
      scene,
      blockOf('README.md', 'gate init') + /^gate run .*/m.exec(blockOf('docs/models.md', 'gate run'))[0],
    ),
    'Signed: agent/slugify',
  );

  scene.write({ 'solution.js': JSON.parse(planText).files[0].content }, scene.top);
  const steps = blockOf('docs/agents.md', 'gate start').replace('\n', `\ncp ${scene.top}/solution.js src/slug.js\n`);
  says(await shell(scene, `${steps}gate verify && git switch main`), 'Accepted: implement-slugify');

  const stray = await scene.onBranch('agent/slugify', () => scene.commit({ 'notes.md': 'x' }));
  says(
    await scene.exec('gate', 'verify', 'agent/slugify'),
    blockOf('docs/agents.md', 'Refused:').replace('4be1c07', stray.slice(0, 7)),
  );
});

test.slow('registry')('a global install from a git URL runs the main job', async (scene) => {
  withoutOwnGate(scene);
  accepted(await shell(scene.at(scene.top), `npm install --global git+file://${sources(scene).dir}`));
  says(await scene.project().exec('gate', 'run', '--plan', scene.input(plan())), 'Signed: ');
});

test.slow('registry')(
  'as a dev dependency beside husky and lint-staged, a second clone gets hooks from npm install alone',
  async (scene) => {
    withoutOwnGate(scene);
    const [{ filename, files, size }] = JSON.parse(
      (await shell(scene.at(scene.top), `npm pack --json --ignore-scripts ${unbuildable(scene)}`)).stdout,
    );
    assert.ok(size < 2_500_000);
    assert.equal([...new Set(files.map(({ path }) => path.split('/')[0]))].sort(), [
      'LICENSE',
      'README.md',
      'dist',
      'hooks',
      'package.json',
      'schemas',
    ]);
    scene.repository({
      ...SLUG_PROJECT,
      '.husky/pre-commit': 'lint-staged\n',
      '.lintstagedrc.json': JSON.stringify({ '*.js': `touch ${scene.top}/linted` }),
    });
    accepted(
      await shell(
        scene,
        `npm install --save-dev husky@9 lint-staged@15 ${scene.top}/${filename} && node_modules/.bin/gate init --no-trial`,
      ),
    );
    assert.is(JSON.parse(scene.read('.gaterc.json')).$schema, './node_modules/plangate/schemas/policy.schema.json');
    scene.commit();

    scene.git('clone', '-q', '.', '../clone');
    const clone = scene.at('../clone');
    accepted(
      await shell(
        clone,
        'npm install && echo >> src/slug.js && git commit -am Mine && git worktree add -b agent/there ../worktree',
      ),
    );
    assert.ok(scene.has('../linted'));
    clone.git('switch', '-qc', 'agent/here');
    for (const checkout of [clone, scene.at('../worktree')])
      blocked(await checkout.exec('git', 'commit', '--allow-empty', '-m', 'Work'), 'plan-missing');

    clone.write({
      'use.mts':
        "import { type Result, verifyBranch } from 'plangate';\nconst result: Result = await verifyBranch('HEAD', { strict: true });\n// @ts-expect-error\nresult.ok.length;\n",
    });
    accepted(
      await clone.exec(
        join(PROJECT, 'node_modules/.bin/tsc'),
        '--noEmit',
        '--strict',
        '--module',
        'nodenext',
        'use.mts',
      ),
    );
  },
);

/** The built package without its scripts: npm would run `prepare`, and rebuild what other tests are using. */
function unbuildable(scene) {
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(PROJECT, 'package.json')));
  const built = sources(scene).write({ 'package.json': JSON.stringify(manifest) });
  cpSync(join(PROJECT, 'dist'), join(built.dir, 'dist'), { recursive: true });
  return built.dir;
}

test('the library gives what --json prints, and neither prints nor exits', async (scene) => {
  await scene.project().change();
  const hostile = planAlsoWriting('../x');
  const script = `import { readReceipt, validatePlan, verifyBranch } from '${PROJECT}/dist/index.js';
    const cwd = ${JSON.stringify(scene.dir)};
    const results = [validatePlan(${JSON.stringify(plan())}, { cwd }), validatePlan(${JSON.stringify(JSON.stringify(hostile))}, { cwd }),
      verifyBranch('agent/add', { cwd, rerun: true }), readReceipt('agent/add', { cwd }), verifyBranch('nowhere', { cwd })];
    console.log(JSON.stringify(await Promise.all(results)));`;
  const { exit, stdout, stderr } = await scene.at(scene.top).exec('node', '--input-type=module', '-e', script);
  const commands = [
    ['check', scene.input(plan())],
    ['check', scene.input(hostile)],
    ['verify', 'agent/add', '--rerun'],
    ['show', 'agent/add'],
    ['verify', 'nowhere'],
  ];
  const printed = await Promise.all(commands.map(async (args) => (await scene.gate(...args)).json));
  assert.equal([exit, stderr, JSON.parse(stdout)], [0, '', printed]);
});

test('two calls in one process have their own cancellation and temporary files, and a missing folder is named', async (scene) => {
  const waiting = `[ ! -e ${scene.top}/wait ] || { mktemp ${scene.top}/started/XXXXXX; until [ -e ${scene.top}/go ]; do sleep 0.05; done; }`;
  await scene.project().change(planRunning(waiting));
  scene.write({ wait: '', 'started/.keep': '' }, scene.top);
  const script = `import { readdirSync, writeFileSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { verifyBranch } from '${PROJECT}/dist/index.js';
    const controller = new AbortController();
    const [cancelled, other] = [controller.signal, undefined].map((signal) => verifyBranch('agent/add', { rerun: true, signal }));
    while (readdirSync('../started').length < 3) await sleep(20);
    controller.abort();
    const codes = async (result) => (await result).findings.map(({ code }) => code);
    const first = [await codes(cancelled), readdirSync('../tmp').length];
    writeFileSync('../go', '');
    const { message } = (await verifyBranch('HEAD', { cwd: '/no/such' })).findings[0];
    console.log(JSON.stringify([...first, await codes(other), readdirSync('../tmp').length, message]));`;
  const { text } = await scene.exec('node', '--input-type=module', '-e', script);
  assert.equal(JSON.parse(text), [['interrupted'], 1, [], 0, 'there is no folder /no/such']);
});

test.run();
