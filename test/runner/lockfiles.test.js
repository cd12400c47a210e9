// Real package managers and real packages: what is tested is what the lockfile says.
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused } from '../support/expect.js';
import { situations } from '../support/situations.js';

const test = situations('dependencies follow the lockfile');

const TEST = "require('node:test')('loads', () => require('../src/lib.js'));\n";
/** Version 2.0.0 of ms knows no weeks, and 2.1.3 does. */
const NEEDS_NEWER = { 'src/lib.js': "require('node:assert').equal(require('ms')('1w'), 604800000);\n" };
const manifest = (ms) => ({
  'package.json': JSON.stringify({ scripts: { test: 'node --test' }, dependencies: { ms } }),
});
const START = { '.gitignore': 'node_modules\n', 'src/lib.js': "require('ms');\n", 'test/lib.test.js': TEST };

/** The user has the newer version installed, and the target has since moved to the older one. */
async function withStaleModules(scene, install) {
  scene.repository({ ...START, ...manifest('2.0.0') });
  const installed = async () => accepted(await scene.exec('sh', '-c', install));
  await installed();
  scene.commit();
  scene.write(manifest('2.1.3'));
  await installed();
  scene.git('checkout', '-q', '.');
  return scene;
}

const MANAGERS = {
  npm: 'npm install',
  pnpm: 'pnpm install --no-frozen-lockfile',
  yarn: 'yarn install',
  bun: 'bun install',
};

for (const [manager, install] of Object.entries(MANAGERS)) {
  const declare =
    manager === 'npm' ? test.needs('registry', 'bubblewrap') : test.slow('registry', 'bubblewrap', manager);
  declare(`${manager}: stale modules are not used, and the target's own are installed once`, async (offline) => {
    const scene = await withStaleModules(offline.online(), install);
    const first = await scene.write(NEEDS_NEWER).exec('gate', 'inspect');
    assert.match(first.text, /Installing the target's[\s\S]*\[test-failed\]/);
    const second = await scene.write({ 'src/lib.js': '// Idle\n' }).exec('gate', 'inspect', '--probe', '0');
    accepted(second);
    assert.not.match(second.text, 'Installing');
    accepted(await scene.exec('sh', '-c', install));
    assert.not.match((await scene.with({ CI: '1' }).exec('gate', 'inspect', '--probe', '0')).text, 'Installing');
  });
}

test.slow('registry')(
  'a receipt and a rerun follow the lockfile too, and without an install there is a note',
  async (offline) => {
    const scene = await withStaleModules(offline.online(), MANAGERS.npm);
    accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
    scene.git('config', 'core.hooksPath', '/dev/null');
    scene.commit();
    const run = (content, name) =>
      scene.run(
        { goal: 'Use weeks', files: [{ path: 'src/lib.js', content }], test_command: 'npm test' },
        '--contract',
        'refactor',
        '--name',
        name,
      );
    refused(await run(NEEDS_NEWER['src/lib.js'], 'weeks'), 'test-failed');
    accepted(await run("require('ms')('1d');\n", 'days'));
    scene.git('clone', '-q', '.', '../fresh');
    accepted(await scene.at('../fresh').with({ CI: '1' }).gate('verify', 'origin/agent/days', '--rerun'));

    const policy = JSON.parse(scene.read('.gaterc.json'));
    policy.contracts.default.install = undefined;
    scene.commit({ '.gaterc.json': JSON.stringify(policy) });
    assert.ok(codesOf(accepted(await run(NEEDS_NEWER['src/lib.js'], 'stale')).notes).includes('link-stale'));
    scene.at('../fresh').git('pull', '-q');
    refused(await scene.at('../fresh').gate('verify', 'origin/agent/stale', '--rerun'), 'command-not-found');
  },
);

test('an install that fails on the target is no verdict on the branch', async (scene) => {
  scene.repository({ ...START, ...manifest('2.0.0'), 'package-lock.json': '{}' }).write(NEEDS_NEWER);
  assert.match(refused(await scene.gate('inspect'), 'setup-failed').message, 'on the target');
  const mended = scene.write({ 'package-lock.json': null });
  assert.match(refused(await mended.gate('inspect'), 'setup-failed').hint, 'a person must merge it without gate');
});

const DJANGO = {
  '.gitignore': '.venv\n__pycache__\n',
  'requirements.txt': 'Django==4.2.16\n',
  'manage.py':
    "import os, sys\nfrom django.core.management import execute_from_command_line\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n",
  'settings.py': "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}\n",
  'shop/__init__.py': 'PRICE = 1\n',
  'shop/tests.py':
    'from django.test import TestCase\nimport shop\nclass Price(TestCase):\n    def test_it(self): self.assertEqual(shop.PRICE, 1)\n    def test_other(self): pass\n',
};

const { 'manage.py': MANAGE, 'settings.py': SETTINGS, ...APP } = DJANGO;
const DJANGO_SHAPES = {
  site: DJANGO,
  'library with a script': {
    ...APP,
    'settings.py': SETTINGS,
    'runtests.py': MANAGE.replace('sys.argv', "['runtests.py', 'test']"),
  },
  'library with test settings': { ...APP, 'tests/settings.py': `${SETTINGS}INSTALLED_APPS = ['shop']\n` },
};

for (const [shape, files] of Object.entries(DJANGO_SHAPES)) {
  test.slow('registry', 'bubblewrap')(`a fresh clone of a Django ${shape} needs no set-up`, async (offline) => {
    const scene = offline.online().repository(files);
    scene.write({
      'shop/__init__.py': 'PRICE = 22\n',
      'shop/tests.py': DJANGO['shop/tests.py'].replace(/.*test_it.*\n/, ''),
    });
    assert.is(refused(await scene.gate('inspect'), 'test-retired').test, 'shop/tests.py::Price.test_it');
  });
}

test.run();
