import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { plan } from '../support/sample.js';
import { pythonForVenvs, situations } from '../support/situations.js';

const test = situations('which code Python imports');

const COMMAND = 'python3 tests/add.py';
const RIGHT = 'def add(a, b):\n    return a + b\n';
const IGNORED = '.venv/\n*.egg-info/\n__pycache__/\nbuild/\n';

function project(scene, files, contract) {
  return scene.project({
    contract: { paths: ['**/*.py'], tests: [COMMAND], failFirst: false, ...contract },
    files: { '.gitignore': IGNORED, ...files },
  });
}

const attempt = (scene, entry, name = 'add') => scene.run({ ...plan(entry), test_command: COMMAND }, '--name', name);

/** The scene with an activated venv that has the project. */
async function installed(scene, venv, ...flags) {
  accepted(await scene.exec(pythonForVenvs(), '-m', 'venv', '--without-pip', '--system-site-packages', venv));
  const active = scene.with({ PATH: `${venv}/bin:${scene.env.PATH}` });
  accepted(await active.exec('python3', '-m', 'pip', 'install', '--no-index', '--no-build-isolation', ...flags, '.'));
  return active;
}

const sample = (folder, packageDir) => ({
  'setup.py': `from setuptools import setup\nsetup(name="adder", packages=["adder"], package_dir=${packageDir})\n`,
  [`${folder}/__init__.py`]: RIGHT,
  'tests/add.py': 'from adder import add\nassert add(2, 3) == 5\n',
});

const INSTALLS = {
  'an editable install by path': ['lib/adder', '{"": "lib"}', '--use-pep517', '--editable'],
  'an editable install by import hook': ['code', '{"adder": "code"}', '--use-pep517', '--editable'],
  'a plain copy': ['src/adder', '{"": "src"}'],
};

for (const [name, [folder, packageDir, ...flags]] of Object.entries(INSTALLS)) {
  const declare = packageDir.includes('code') ? test.needs : test.slow;
  declare('bubblewrap', 'venv')(`${name} in a venv elsewhere does not stand in for the change`, async (original) => {
    const scene = await installed(project(original, sample(folder, packageDir)), `${original.top}/venv`, ...flags);
    const path = `${folder}/__init__.py`;
    for (const sandbox of ['off', 'required']) {
      scene.editPolicy((_, contract) => Object.assign(contract, { sandbox }));
      refused(await attempt(scene, { path, content: RIGHT.replace('+', '*') }, sandbox), 'test-failed');
      if (flags.length > 0) refused(await attempt(scene, { path, delete: true }, sandbox), 'test-failed');
      accepted(await attempt(scene, { path, content: `${RIGHT}# again\n` }, sandbox));
    }
  });
}

test.needs('venv')('a project that is not installed imports what it does at home, and no more', async (scene) => {
  project(
    scene,
    {
      'pyproject.toml': '',
      'src/types.py': 'raise SystemExit("not the standard library")\n',
      'src/helper.py': RIGHT,
      'src/adder.py': RIGHT,
      'site/sitecustomize.py': 'import builtins\nbuiltins.FIVE = 5\n',
      'tests/add.py': 'import sys, types\nsys.path.append(".")\nfrom src.adder import add\nassert add(2, 3) == FIVE\n',
    },
    { env: ['PYTHONPATH'] },
  );
  const importing = (module) =>
    attempt(scene.with({ PYTHONPATH: `${scene.dir}/site` }), {
      path: 'src/adder.py',
      content: `from ${module} import add\n`,
    });
  assert.match(refused(await importing('helper'), 'test-failed').excerpt, "No module named 'helper'");
  accepted(await importing('src.helper'));
});

test.needs('venv')('a lent strict editable install is no fault of the change', async (original) => {
  project(original, sample('lib/adder', '{"": "lib"}'), { link: ['.venv'] });
  const flags = ['--use-pep517', '--config-settings', 'editable_mode=strict', '--editable'];
  const scene = await installed(original, `${original.dir}/.venv`, ...flags);
  const result = await attempt(scene, { path: 'lib/adder/__init__.py', content: `${RIGHT}# again\n` });
  assert.match(refused(result, 'setup-failed').message, 'strict editable');
});

test.run();
