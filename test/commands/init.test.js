import { join } from 'node:path';
import picomatch from 'picomatch';
import * as assert from 'uvu/assert';
import { accepted, refused, says } from '../support/expect.js';
import { plan } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('init');

const policyOf = (scene) => JSON.parse(scene.read('.gaterc.json'));
const nodeProject = (script, more) => ({
  'package.json': JSON.stringify({ scripts: { test: script }, ...more }),
  'src/a.js': '',
  'test/a.test.js': '',
});

test.each(
  {
    pnpm: [
      {
        ...nodeProject('vitest', { devDependencies: {} }),
        'pnpm-lock.yaml': '',
        'docs/a.md': '',
        'scripts/release.js': '',
      },
      'pnpm test',
      ['src/b.ts', 'docs/b.md', 'later/b.ts', 'later/test/b.js'],
      ['src/package.json', 'src/vite.config.ts', 'scripts/release.js'],
    ],
    yarn: [nodeProject('jest', { packageManager: 'yarn@4.0.0' }), 'yarn test', ['test/b.test.js'], ['yarn.lock']],
    Python: [
      { 'pyproject.toml': '', 'pkg/a.py': '', 'README.md': '' },
      'python3 -m pytest -q',
      ['pkg/b.py', 'tests/test_b.py', 'README.md'],
      ['tests/conftest.py', 'CLAUDE.md'],
    ],
    Go: [
      { 'go.mod': 'module a\n', 'a.go': '', 'cmd/a/main.go': '' },
      'go test ./...',
      ['a_test.go', 'cmd/b/main.go'],
      ['go.mod'],
    ],
    Rust: [
      { 'Cargo.toml': '', 'src/lib.rs': '' },
      'cargo test --offline',
      ['src/b.rs', 'tests/b.rs'],
      ['Cargo.toml', 'src/build.rs'],
    ],
  },
  async (scene, [files, command, allowed, forbidden]) => {
    accepted(await scene.repository(files).gate('init', '--no-trial'));
    scene.commit();
    const check = (paths) =>
      scene.gate(
        'check',
        scene.input({ ...plan(...paths.map((path) => ({ path, content: 'x' }))), test_command: command }),
      );
    accepted(await check(allowed));
    assert.equal(
      (await check(forbidden)).json.findings.map(({ code, path }) => `${code} ${path}`),
      forbidden.map((path) => `path-forbidden ${path}`),
    );
    const { $schema, contracts, tools } = policyOf(scene);
    assert.equal(
      [contracts.refactor.failFirst, contracts.refactor.frozen, Object.keys(tools)],
      [false, contracts.default.testPaths, ['diff_check']],
    );
    assert.is($schema, undefined);
  },
);

test('an unknown project is asked for --test, and nothing is written until it fits', async (scene) => {
  const before = scene.repository({ 'code/a.lua': '' }).state();
  assert.match(refused(await scene.gate('init'), 'usage').hint, '--test');
  refused(await scene.gate('init', '--test', 'make && make test'), 'policy-invalid');
  assert.is(scene.state(), before);
  says(
    await scene.exec('gate', 'init', '--test', 'true', '--paths', 'code/**'),
    'not yet on the target',
    'git add .gaterc.json',
    'gate work',
    '[results-unread]',
  );
  assert.equal(policyOf(scene).contracts.default.paths, ['code/**']);
});

test('a folder given to --paths means what is inside it, however it is spelt', async (scene) => {
  scene.repository({ 'lib/a.js': '', 'v1.0/a': '', Makefile: '', 'packages/a/src/a.js': '' });
  const given = [
    'lib',
    './docs/',
    'v1.0',
    'Makefile',
    'NEW.md',
    'packages/*/src',
    'spec/*.js',
    '!lib/gen',
    join(scene.dir, 'more'),
  ];
  accepted(await scene.gate('init', '--no-trial', '--test', 'true', ...given.flatMap((path) => ['--paths', path])));
  assert.equal(policyOf(scene).contracts.default.paths, [
    'lib/**',
    'docs/**',
    'v1.0/**',
    'Makefile',
    'NEW.md',
    'packages/*/src/**',
    'spec/*.js',
    '!lib/gen',
    'more/**',
  ]);
});

test('it makes a key, works before the first commit, and changes nothing the second time', async (scene) => {
  scene
    .write({ '.config': null }, scene.home)
    .repository()
    .write({ ...nodeProject('true', { devDependencies: { prettier: '3' } }), '.prettierignore': 'dist' });
  const { signer } = accepted(await scene.gate('init'));
  assert.equal(
    [policyOf(scene).signers, scene.read('.prettierignore'), scene.read('.gate/.npmignore')],
    [[signer], 'dist\n.gate/\n.gaterc.json\n', '*\n'],
  );
  scene.git('add', '.');
  assert.is((await scene.exec('git', 'commit', '-qm', 'Begin')).text, '');
  assert.equal(accepted(await scene.gate('init')).written, []);
  const teammate = await scene.with({ GATE_KEY_FILE: join(scene.top, 'other.pem') }).gate('init');
  says(teammate, 'your key is not among the signers', teammate.json.signer.key);
});

test.each(
  {
    'the trial names what a test leaves behind': [
      'mkdir -p coverage/a; touch coverage/a/b report.xml',
      'surprise-file',
      /"scratch": \["report.xml", "coverage"\]/,
    ],
    'the trial names a missing dependency': ['no-such-runner', 'command-not-found', /"link"/],
    'the trial does not take a missing module for a missing network': [
      'echo ModuleNotFoundError: freezegun; exit 1',
      'test-failed',
      /"link".*build output/,
    ],
    'the trial says how to pass a variable on': ['test -n "$DATABASE_URL"', 'test-failed', /"env"/],
    'the trial names a missing network': ['echo getaddrinfo EAI_AGAIN; exit 1', 'test-failed', /"network": true/],
  },
  async (scene, [script, code, hint]) => {
    const { notes } = accepted(
      await scene.repository({ 'spec/all.sh': script }).gate('init', '--test', 'sh spec/all.sh'),
    );
    assert.match(notes.find((note) => note.code === code).hint, hint);
    scene.commit();
    refused(await scene.gate('doctor', '--test'), code);
  },
);

test('behind a wrapper, the runner is the one that the tests import', async (scene) => {
  scene.repository({
    'package.json': '{ "scripts": { "test": "wrapper test" } }',
    'src/a.spec.ts': 'import { it } from "vitest";\n',
  });
  accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
  assert.is(JSON.parse(scene.read('.gaterc.json')).contracts.default.results, 'vitest');
});

test("data, mocks and a runner's set-up files count as test files", async (scene) => {
  const support = [
    'src/math_test.js',
    'src/a.test-d.ts',
    'src/testdata/a.json',
    'src/__fixtures__/a',
    'src/__mocks__/a.js',
    'testutils/a.js',
    'src/setupTests.ts',
    'tools/prepare.js',
  ];
  const code = ['src/math.js', 'src/setup.js', 'src/latest.js'];
  scene.repository({
    ...Object.fromEntries([...support, ...code].map((path) => [path, ''])),
    'package.json': '{ "scripts": { "test": "jest" } }',
    'jest.config.js': "module.exports = { setupFilesAfterEnv: ['<rootDir>/tools/prepare'] };\n",
  });
  accepted(await scene.gate('init', '--no-trial', '--hooks', 'git'));
  const isTestFile = picomatch(JSON.parse(scene.read('.gaterc.json')).contracts.default.testPaths);
  assert.equal(
    [...support, ...code].filter((path) => isTestFile(path)),
    support,
  );
});

test('doctor says that a plan picks only one of several tests', async (scene) => {
  const { json } = await scene.project({ contract: { tests: ['true', 'false'] } }).gate('doctor');
  assert.ok(json.notes.some(({ message }) => message.includes('a plan picks only one')));
});

test.run();
