// What `init` writes must not get in the way of the project's own tools.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { PROJECT } from '../support/scene.js';
import { situations } from '../support/situations.js';

const test = situations('init beside a real project');

const MANIFEST = { scripts: { test: 'node --test' }, devDependencies: { '@biomejs/biome': '*' } };

test("the policy passes the project's formatter, and the manifest still fits its lockfile", async (scene) => {
  scene.repository({ 'package.json': JSON.stringify(MANIFEST), 'pnpm-lock.yaml': '', '.gitignore': 'node_modules\n' });
  scene.write({ 'node_modules/.bin/other': '' });
  symlinkSync(join(PROJECT, 'node_modules/.bin/biome'), join(scene.dir, 'node_modules/.bin/biome'));
  const { notes } = accepted(await scene.gate('init', '--no-trial'));
  accepted(await scene.exec('node_modules/.bin/biome', 'format', '.gaterc.json'));
  assert.equal(JSON.parse(scene.read('package.json')).devDependencies, MANIFEST.devDependencies);
  assert.ok(notes.some(({ hint }) => hint.includes('pnpm add --save-dev husky')));
});

const TEST_SETTINGS = {
  'tests/app/settings.py': 'INSTALLED_APPS = []\n',
  'tests/test_settings.py': '# INSTALLED_APPS',
};
const DJANGO_LIBRARIES = [
  ['-m pytest -q', 'pytest', { 'requirements.txt': 'six\n' }],
  ['-m pytest -q', 'pytest', { 'setup.cfg': '[tool:pytest]\nDJANGO_SETTINGS_MODULE = a\n', 'manage.py': '' }],
  ['-m pytest -q', 'pytest', { 'requirements.txt': 'Django\npytest\n' }],
  ['-m pytest -q', 'pytest', { 'manage.py': '', 'conftest.py': 'django.setup()\n' }],
  [
    '-m django test --noinput --settings tests.app.settings',
    'unittest',
    { 'setup.cfg': '# flake8-pytest-style\n', 'example-django-app/manage.py': '', 'demoproj/manage.py': '' },
  ],
  ['democracy/manage.py test --noinput democracy', 'unittest', { 'democracy/manage.py': '' }],
  ['tests/manage.py test --noinput tests', 'unittest', { 'tests/manage.py': '' }],
  [
    'runtests.py',
    'unittest',
    { 'runtests.py': '# Not for pytest.\nfrom django.test.utils import get_runner\n', 'web/manage.py': '' },
  ],
];

test.slow()("Django's runner is chosen for a library only where pytest is not in use", async (scene) => {
  scene.repository({ 'NOTES.txt': '' });
  for (const [command, runner, files] of DJANGO_LIBRARIES) {
    scene.write({ 'requirements.txt': 'Django\n', ...TEST_SETTINGS, ...files });
    accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
    const { tests, results } = JSON.parse(scene.read('.gaterc.json')).contracts.default;
    assert.equal([tests, results], [[`.venv/bin/python ${command}`], runner]);
    scene.git('clean', '-qfd');
  }
});

test("changelog fragments and editor settings need nobody, and migrations and a linter's settings need a person", async (scene) => {
  scene.repository({ 'app/models.py': '', 'app/tests.py': '', 'manage.py': '', '.changeset/old.md': '' });
  accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
  const policy = JSON.parse(scene.read('.gaterc.json'));
  assert.equal(policy.contracts.default.tests, ['python3 manage.py test --noinput']);
  Object.assign(policy.contracts.default, { tests: ['true'], results: undefined, sandbox: 'off' });
  scene.git('config', 'core.hooksPath', '/dev/null');
  scene.commit({ '.gaterc.json': JSON.stringify(policy) });
  const forPerson = ['app/migrations/0002_clear.py', 'app/ruff.toml'];
  scene.write(
    Object.fromEntries([...forPerson, '.changeset/new.md', '.vscode/settings.json'].map((path) => [path, '\n'])),
  );
  const result = await scene.gate('inspect');
  refused(result, 'approval-needed');
  assert.equal(
    result.json.findings.map(({ path }) => path),
    forPerson,
  );
});

test.run();
