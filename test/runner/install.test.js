import * as assert from 'uvu/assert';
import { accepted, refused } from '../support/expect.js';
import { linkPackages } from '../support/packages.js';
import { plan } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations("a change's own dependencies");

/** Does these edits as an open change, and gives what `attest` says. */
async function attested(scene, name, files, prepare = () => {}) {
  const { worktree } = accepted(
    await scene.gate('start', `The ${name} change`, '--name', name, '--file', ...Object.keys(files)),
  );
  await prepare(scene.at(worktree).write(files));
  scene.at(worktree).commit();
  return scene.at(worktree).gate('attest');
}

test("only the runs on the change's code get what it installs, and each has its own test files", async (scene) => {
  const log = `${scene.top}/log`;
  const tap = `echo "$(cat deps/version) $(cat lib/a) $(cat spec/a) $(cat "$HOME/tool")" >> ${log}
echo 1..1
grep -q old spec/a && echo 'ok 1 - old' && exit
if grep -q new lib/a; then echo 'ok 1 - new'; else echo 'not ok 1 - new'; fi`;
  const contract = {
    tests: ['sh test.sh'],
    results: 'tap',
    testPaths: ['spec'],
    link: ['deps'],
    setup: [`sh -c 'echo tool > "$HOME/tool"'`],
    install: { files: ['spec/wanted'], run: ['mkdir deps', 'cp spec/wanted deps/version'] },
  };
  scene.project({ contract, files: { 'test.sh': tap, 'lib/a': 'old', 'spec/a': 'old', 'spec/wanted': '1' } });
  scene.write({ 'deps/version': '1' });
  const edits = Object.entries({ 'lib/a': 'new', 'spec/a': 'new', 'spec/wanted': '2' });
  await scene.change({ ...plan(...edits.map(([path, content]) => ({ path, content }))), test_command: 'sh test.sh' });
  assert.equal(scene.read(log).trim().split('\n'), [
    '1 old old tool',
    '2 new new tool',
    '2 new old tool',
    '1 old new tool',
  ]);
  assert.is(scene.read('deps/version'), '1');
  scene.policy.contracts.default.install.run.push('true');
  scene.write({ deps: null }).editPolicy(() => {});
  refused(await scene.verify(), 'receipt-insufficient');
});

const manifest = (version) =>
  JSON.stringify({
    name: 'sample',
    scripts: { test: 'node --test', postinstall: 'exit 9' },
    dependencies: { dash: `file:vendor/dash-${version}.0.0.tgz` },
  });
const expects = (major) =>
  `require('node:test')('dash', () => require('node:assert').ok(require('dash/package.json').version >= '${major}'));\n`;

for (const [manager, lockfile] of Object.entries({
  npm: 'package-lock.json',
  pnpm: 'pnpm-lock.yaml',
  yarn: 'yarn.lock',
})) {
  (manager === 'npm' ? test.needs : test.slow)('bubblewrap', 'registry')(
    `${manager} installs from the lockfile, with scripts off`,
    async (scene) => {
      if (manager !== 'npm') linkPackages(Object.assign(scene.at('../tools'), { env: scene.env }), manager);
      scene.repository({
        'package.json': manifest(1),
        'test/a.test.js': expects(1),
        '.gitignore': 'node_modules\n',
        'vendor/.keep': '',
      });
      for (const major of [1, 2]) {
        const packed = scene
          .at('../packed')
          .write({ 'package/package.json': JSON.stringify({ name: 'dash', version: `${major}.0.0` }) });
        accepted(await packed.exec('tar', 'czf', `${scene.dir}/vendor/dash-${major}.0.0.tgz`, 'package'));
      }
      const install = async (where) => accepted(await where.exec(manager, 'install', '--ignore-scripts', '--offline'));
      await install(scene);
      scene.commit();
      accepted(await scene.gate('init', '--hooks', 'git', '--no-trial'));
      scene.commit();

      const bump = { 'package.json': manifest(2), 'test/a.test.js': expects(2), [lockfile]: scene.read(lockfile) };
      refused(await attested(scene, 'unlocked', bump), 'install-failed');
      accepted(await attested(scene, 'locked', bump, (tree) => install(tree.write({ node_modules: null }))));
      assert.is(JSON.parse(scene.read('node_modules/dash/package.json')).version, '1.0.0');
      refused(await scene.gate('verify', 'agent/locked', '--rerun'), 'approval-needed');
    },
  );
}

/** A wheel of `dash`, or of a `pytest` that leads to Debian's, since the tests use no package index. */
const MAKE_WHEEL = `
import sys, zipfile
name, version, file, text = sys.argv[1:]
info = f'{name}-{version}.dist-info'
with zipfile.ZipFile(f'wheels/{name}-{version}-py3-none-any.whl', 'w') as wheel:
    wheel.writestr(file, text)
    wheel.writestr(f'{info}/METADATA', f'Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n')
    wheel.writestr(f'{info}/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
    wheel.writestr(f'{info}/RECORD', '')
`;

const PYTHON_INSTALLERS = {
  pip: {
    files: (major) => ({ 'requirements.txt': `--no-index\n--find-links wheels\ndash==${major}\n` }),
    install: 'python3 -m venv .venv && .venv/bin/pip install -r requirements.txt pytest',
    unsatisfiable: 3,
  },
  uv: {
    files: (major) => ({
      'pyproject.toml': `[project]\nname = "a"\nversion = "1"\ndependencies = ["dash==${major}", "pytest"]\n[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n`,
    }),
    install: 'uv sync',
    lockfile: 'uv.lock',
    unsatisfiable: 2,
  },
};

for (const [name, { files, install, lockfile, unsatisfiable }] of Object.entries(PYTHON_INSTALLERS)) {
  test.slow(
    'bubblewrap',
    'venv',
    'uv',
  )(`${name} installs a change's own packages`, async (scene) => {
    const needs = (major) => ({ 'tests/test_a.py': `import dash\ndef test_dash(): assert dash.major >= ${major}\n` });
    scene.program('python3', 'exec /usr/bin/python3 "$@"');
    scene.repository({ ...files(1), ...needs(1), '.gitignore': '.venv\n', 'wheels/.keep': '' });
    const wheels = [
      ['dash', '1', 'dash.py', 'major = 1'],
      ['dash', '2', 'dash.py', 'major = 2'],
      ['pytest', '7', 'debian.pth', '/usr/lib/python3/dist-packages'],
    ];
    for (const wheel of wheels) accepted(await scene.exec('python3', '-c', MAKE_WHEEL, ...wheel));
    accepted(await scene.exec('sh', '-c', install));
    scene.commit();
    accepted(await scene.gate('init', '--no-trial'));
    scene.commit();

    refused(await attested(scene, 'broken', files(unsatisfiable)), 'install-failed');
    const bump = { ...files(2), ...needs(2), ...(lockfile && { [lockfile]: scene.read(lockfile) }) };
    accepted(await attested(scene, 'bump', bump, async (tree) => lockfile && accepted(await tree.exec('uv', 'lock'))));
    assert.is((await scene.exec('.venv/bin/python', '-c', 'import dash; print(dash.major)')).stdout, '1\n');
  });
}

test.run();
