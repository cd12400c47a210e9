import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { plan } from '../support/sample.js';
import { pythonForVenvs, situations } from '../support/situations.js';

const test = situations('real test runners');

/** The main checkout holds the correct code, unsaved, so a link that led back to it would pass a broken change. */
async function tellsRightFromWrong(scene, sandbox, { command, path, right, wrong }) {
  scene.editPolicy((_, contract) => Object.assign(contract, { sandbox, tests: [command], paths: [path] }));
  const saved = scene.read(path);
  scene.write({ [path]: right });
  const attempt = (content) => scene.run({ ...plan({ path, content }), test_command: command }, '--name', sandbox);
  refused(await attempt(wrong), 'test-failed');
  assert.is(accepted(await attempt(right)).changes[0].sandbox, sandbox === 'off' ? 'none' : 'bubblewrap');
  scene.write({ [path]: saved });
}

async function bothWays(scene, sample) {
  for (const sandbox of ['off', 'required']) await tellsRightFromWrong(scene, sandbox, sample);
}

const js = (operator) => `export const add = (a, b) => a ${operator} b;\n`;
const py = (operator) => `def add(a, b):\n    return a ${operator} b\n`;

test.needs('bubblewrap')('node --test', async (scene) => {
  const spec =
    "import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { add } from './add.mjs';\ntest('adds', () => assert.equal(add(2, 3), 5));\n";
  scene.project({ files: { 'add.mjs': js('-'), 'add.test.mjs': spec } });
  await bothWays(scene, { command: 'node --test', path: 'add.mjs', right: js('+'), wrong: js('*') });
});

test.slow('bubblewrap', 'registry')('vitest in an npm workspace', async (scene) => {
  const files = {
    '.gitignore': 'node_modules/\n',
    'package.json': JSON.stringify({
      workspaces: ['packages/*'],
      scripts: { test: 'vitest run' },
      devDependencies: { vitest: '3', vite: '6' },
    }),
    'packages/add/package.json': JSON.stringify({ name: '@sample/add', type: 'module', main: 'index.js' }),
    'packages/add/index.js': js('-'),
    'add.test.js':
      "import { add } from '@sample/add';\nimport { expect, test } from 'vitest';\ntest('adds', () => expect(add(2, 3)).toBe(5));\n",
  };
  scene.project({ contract: { link: ['**/node_modules'] }, files });
  accepted(await scene.online().exec('npm', 'install', '--ignore-scripts'));
  await bothWays(scene, { command: 'npm test', path: 'packages/add/index.js', right: js('+'), wrong: js('*') });
});

test.needs(
  'bubblewrap',
  'pytest',
  'venv',
)('pytest in a venv with an editable install', async (scene) => {
  const files = {
    '.gitignore': '.venv/\n*.egg-info/\n__pycache__/\n.pytest_cache/\n',
    'setup.py': 'from setuptools import setup\nsetup(name="adder", packages=["adder"], package_dir={"": "code"})\n',
    'code/adder/__init__.py': py('-'),
    'tests/test_add.py': 'from adder import add\n\ndef test_add():\n    assert add(2, 3) == 5\n',
  };
  scene.project({ contract: { link: ['.venv'] }, files });
  accepted(await scene.exec(pythonForVenvs(), '-m', 'venv', '--without-pip', '--system-site-packages', '.venv'));
  accepted(
    await scene.exec(
      '.venv/bin/python',
      '-m',
      'pip',
      'install',
      '--no-index',
      '--no-build-isolation',
      '--editable',
      '.',
    ),
  );
  await bothWays(scene, {
    command: '.venv/bin/python -m pytest -q',
    path: 'code/adder/__init__.py',
    right: py('+'),
    wrong: py('*'),
  });
});

test.needs('pytest')('a Python without the runner has not failed first', async (scene) => {
  const command = 'python3 -m no_such_runner';
  refused(
    await scene.project({ contract: { tests: [command] } }).run({ ...plan(), test_command: command }),
    'command-not-found',
  );
});

test.run();
