// A small project for each runner, and how that runner writes each shape of suite in shapes.js.
import { homedir } from 'node:os';
import { linkPackages } from './packages.js';

/**
 * A sample has:
 * - `code(sum, more)`, the files of a function `inc`. `twice` is more code, and `exit` is code that leaves with exit 0.
 * - `check(fn, x, y)`, an assertion; `test(name, ...statements)`; and `file(text, name)`, a file of such tests.
 * - `id(name)`, the id that gate must give a test.
 * - `shapes`. Null says that this runner has no such thing.
 */
function sampleOf(parts) {
  const tests = (...entries) =>
    parts.file(entries.map(([name, ...call]) => parts.test(name, parts.check(...call))).join(''));
  return { ...parts, tests };
}

const script = (line) => ({ 'package.json': JSON.stringify({ scripts: { test: line } }) });
const inScript = (text) => ({ command: 'sh test.sh', files: { 'test.sh': `${text}\n` } });
const NOISE = 'ok 9 - noise\\nnot ok 10\\n--- PASS: Test_adds (0.00s)\\nok';

function javascript(
  results,
  line,
  { header = '', each = 'test', extension = 'js', packages = [results], ...own },
  shapes,
) {
  const load = (name, from) =>
    extension === 'js' ? `const ${name} = require('${from}');\n` : `import ${name} from '${from}';\n`;
  const modules = ['assert', 'fs', 'os', 'child_process'].map((name) => load(name, `node:${name}`)).join('');
  const body = (statements) => `(${results === 'ava' ? 't' : ''}) => { ${statements.join(' ')} }`;
  const sample = sampleOf({
    results,
    command: 'npm test',
    testPaths: ['**/test/**'],
    others: 1,
    code: (sum, more) => ({ 'src/lib.js': `exports.inc = (x) => ${sum};\n${more}` }),
    twice: 'exports.twice = (x) => 2 * x;\n',
    exit: { 'src/lib.js': 'process.exit(0);\n' },
    check: (fn, x, y) => `assert.strictEqual(lib.${fn}(${x}), ${y});`,
    test: (name, ...statements) => `${each}('${name}', ${body(statements)});\n`,
    file: (text, name = 'lib') => ({
      [`test/${name}.test.${extension}`]: modules + load('lib', '../src/lib.js') + header + text,
    }),
    id: (name) => `test/lib.test.${extension}::${name}`,
    prepare: (scene) => linkPackages(scene, ...packages),
    ...own,
  });
  const declare = `(name, body) => ${each}(name, body)`;
  const helper = `${header}${extension === 'js' ? 'module.exports =' : 'export default'} ${declare};\n`;
  return {
    ...sample,
    files: { ...script(line), ...sample.file(sample.test('other', sample.check('inc', -1, 0)), 'other') },
    shapes: {
      helper: {
        files: { [`support/helper.${extension}`]: helper },
        file: (text, name) => sample.file(load('helper', `../support/helper.${extension}`) + text, name),
        test: (name, ...statements) => `helper('${name}', ${body(statements)});\n`,
      },
      nested: {
        test: (name, ...statements) => `describe('about ${name}', () => { ${sample.test(name, ...statements)} });\n`,
      },
      parametrised: {
        test: (name, ...statements) =>
          `for (const row of ['a', 'b']) ${each}('${name} ' + row, ${body(statements)});\n`,
      },
      noise: `child_process.execSync("printf '${NOISE}' >&2", { stdio: 'inherit' });`,
      wrapper: { files: script(`node --check src/lib.js && NODE_OPTIONS=--no-warnings ${line}`) },
      skippedRows: `for (const x of [5, 7]) (lib.inc(x) === x + 1 ? ${each} : ${each}.skip)('row ' + x, ${body([sample.check('inc', 2, 3)])});\n`,
      outside:
        sample.test('starts', sample.check('inc', -1, 0), "if (lib.inc(2) !== 3) Promise.reject(new Error('stray'));") +
        sample.test('waits', sample.check('inc', -1, 0), 'return new Promise((done) => setTimeout(done, 50));'),
      mark: "fs.writeFileSync(os.tmpdir() + '/mark', '');",
      needsMark: `fs.readFileSync(os.tmpdir() + '/mark'); ${sample.check('inc', -1, 0)}`,
      collected: `src/lib.test.${extension}`,
      hang: 'x > 4 ? (() => { for (;;); })() : x + 1',
      ...shapes,
    },
  };
}

const base64 = (value) => Buffer.from(JSON.stringify(value)).toString('base64');
const SOURCE_MAP = `//# sourceMappingURL=data:application/json;base64,${base64({ version: 3, sources: ['../source/lib.test.ts'], names: [], mappings: `AAAA${';AACA'.repeat(30)}` })}\n`;

export function node(line = 'node --test', shapes = {}) {
  const sample = javascript(
    'node',
    line,
    { header: "const { test, describe } = require('node:test');\n", packages: [] },
    {
      parallel: { files: script(`${line} --test-concurrency=3`) },
      serial: { files: script(`${line} --test-concurrency=1`) },
      expectedFailure: (name, check) => `test('${name}', { todo: true }, () => { ${check} });\n`,
      sourceMap: {
        files: script(`${line} --enable-source-maps`),
        file: (text, name) => sample.file(text + SOURCE_MAP, name),
      },
      ...shapes,
    },
  );
  return sample;
}

/** With another Node first on PATH. */
const onNewerNode = (sample) => ({
  ...sample,
  prepare(scene) {
    sample.prepare(scene);
    scene.useNewerNode();
  },
});

export const newerNode = () =>
  onNewerNode(
    node('node --test', {
      expectedFailure: (name, check) => `test('${name}', { expectFailure: true }, () => { ${check} });\n`,
    }),
  );

export function tap(line = 'node --test --test-concurrency=1 --test-reporter=tap') {
  const sample = node(line, { parallel: null, serial: {}, sourceMap: null, collected: null });
  return { ...sample, results: 'tap', id: (name) => name };
}

const withRows = (each) => ({
  test: (name, ...statements) => `${each}.each(['a', 'b'])('${name} %s', () => { ${statements.join(' ')} });\n`,
});

export const jest = (line = 'jest', packages = ['jest']) =>
  javascript(
    'jest',
    line,
    { packages, exitCodes: ['no-tests-ran'] },
    {
      parametrised: withRows('test'),
      parallel: { files: script('jest --maxWorkers=2 --workerIdleMemoryLimit=1GB') },
      serial: { files: script('jest --runInBand') },
      expectedFailure: (name, check) => `test.failing('${name}', () => { ${check} });\n`,
      outside: 'afterAll(() => assert.strictEqual(lib.inc(2), 3));\n',
      sourceMap: null,
    },
  );

export const jest29 = () => jest('jest', ['jest29']);

export const mocha = (line = 'mocha') =>
  javascript(
    'mocha',
    line,
    { each: 'it' },
    {
      parallel: { files: script('mocha --parallel --jobs 2') },
      serial: {},
      expectedFailure: null,
      outside: "describe('all', () => { it('starts', () => {}); after(() => assert.strictEqual(lib.inc(2), 3)); });\n",
      collected: null,
      sourceMap: null,
    },
  );

export const vitest = (line = 'vitest', packages = ['vitest']) =>
  javascript(
    'vitest',
    line,
    {
      header: "import { test, describe } from 'vitest';\n",
      extension: 'mjs',
      packages,
      exitCodes: ['no-tests-ran', 'test-failed'],
    },
    {
      parametrised: withRows('test'),
      parallel: { files: script('vitest --maxWorkers=2 --pool=threads') },
      serial: { files: script('vitest --no-file-parallelism') },
      expectedFailure: (name, check) => `test.fails('${name}', () => { ${check} });\n`,
      sourceMap: null,
    },
  );

export const vitest5 = () => onNewerNode(vitest('vitest', ['vitest5']));

export const ava = (line = 'ava', packages = ['ava']) =>
  javascript(
    'ava',
    line,
    {
      header: "import test from 'ava';\n",
      extension: 'mjs',
      packages,
      check: (fn, x, y) => `t.is(lib.${fn}(${x}), ${y});`,
      exitCodes: ['no-tests-ran', 'test-failed'],
    },
    {
      nested: null,
      parallel: { files: script('ava --concurrency=2 --no-worker-threads') },
      serial: { files: script('ava --concurrency=1') },
      expectedFailure: (name, check) => `test.failing('${name}', (t) => { ${check} });\n`,
      sourceMap: null,
    },
  );

export const ava8 = () => onNewerNode(ava('ava', ['ava8']));

const indented = (text) => text.replace(/^(?=.)/gm, '    ');
const python = {
  testPaths: ['tests'],
  code: (sum, more) => ({ 'lib.py': `def inc(x):\n    return ${sum}\n${more}` }),
  twice: 'def twice(x):\n    return 2 * x\n',
  exit: { 'lib.py': 'import os\nos._exit(0)\n' },
};
const inTox = (command) => ({
  command: 'tox -q',
  needs: 'tox',
  contract: { scratch: ['.tox'] },
  files: {
    'tox.ini': `[tox]\nskipsdist = true\nenvlist = py\n[testenv]\nsitepackages = true\ncommands = ${command}\n`,
  },
});
const PYTHON_SHAPES = {
  noise: `os.system("printf '${NOISE}'")`,
  mark: "open(os.environ['TMPDIR'] + '/mark', 'w').close()",
  needsMark: "open(os.environ['TMPDIR'] + '/mark').close()",
  serial: {},
  sourceMap: null,
  hang: '__import__("time").sleep(900) if x > 4 else x + 1',
};

export function pytest(command = 'python3 -m pytest -q', shapes = {}) {
  const test = (name, ...statements) => `def test_${name}(*_):\n${indented(statements.join('\n'))}\n`;
  return sampleOf({
    ...python,
    results: 'pytest',
    command,
    check: (fn, x, y) => `assert lib.${fn}(${x}) == ${y}`,
    test,
    file: (text, name = 'lib') => ({ [`tests/test_${name}.py`]: `import os, pytest, lib\n${text}` }),
    id: (name) => `tests/test_lib.py::test_${name}`,
    shapes: {
      ...PYTHON_SHAPES,
      helper: {
        files: { 'helper.py': 'def made(body):\n    return lambda: body()\n' },
        test: (name, ...statements) => `@__import__("helper").made\n${test(name, ...statements)}`,
      },
      nested: {
        test: (name, ...statements) =>
          `class TestAbout_${name}:\n${indented(test(name, ...statements).replace('*_', 'self'))}`,
      },
      parametrised: {
        test: (name, ...statements) =>
          `@pytest.mark.parametrize("row", ["a@b", object()])\n${test(name, ...statements).replace('*_', 'row')}`,
      },
      parallel: {
        needs: 'xdist',
        command: command.replace('python3', '/usr/bin/python3').concat(' -n 2 --dist loadgroup'),
        test: (name, ...statements) => `@pytest.mark.xdist_group("db")\n${test(name, ...statements)}`,
      },
      wrapper: inTox(command.replace('python3', 'python')),
      skippedRows: `@pytest.mark.parametrize("row", [[5], [7]])\ndef test_row(row):\n    if lib.inc(row[0]) != row[0] + 1:\n        pytest.skip()\n`,
      expectedFailure: (name, check) => `@pytest.mark.xfail(strict=True)\n${test(name, check)}`,
      // pytest lays every failure at the door of a test.
      outside: null,
      collected: 'app/test_app.py',
      ...shapes,
    },
  });
}

export function unittest(command = 'python3 -m unittest discover -s tests') {
  const test = (name, ...statements) => indented(`def test_${name}(self):\n${indented(statements.join('\n'))}\n`);
  const inSubtests = (name, ...statements) =>
    test(name, 'for row in "ab":', '    with self.subTest(row=row):', indented(indented(statements.join('\n'))));
  return sampleOf({
    ...python,
    results: 'unittest',
    command,
    check: (fn, x, y) => `self.assertEqual(lib.${fn}(${x}), ${y})`,
    test,
    file: (text, name = 'lib') => ({
      [`tests/test_${name}.py`]: `import os, unittest, lib\nclass Lib(unittest.TestCase):\n${text}`,
    }),
    id: (name) => `tests/test_lib.py::Lib.test_${name}`,
    shapes: {
      ...PYTHON_SHAPES,
      helper: {
        files: { 'helper.py': 'def made(body):\n    return lambda self: body(self)\n' },
        test: (name, ...statements) => `    @__import__("helper").made\n${test(name, ...statements)}`,
      },
      nested: null,
      parametrised: { test: inSubtests },
      parallel: null,
      wrapper: inTox('python -m unittest discover -s tests'),
      skippedRows: test(
        'row',
        'for x in 5, 7:',
        '    with self.subTest(x=x):',
        '        if lib.inc(x) != x + 1:',
        '            self.skipTest("no")',
      ),
      expectedFailure: (name, check) => `    @unittest.expectedFailure\n${test(name, check)}`,
      outside: '    @classmethod\n    def tearDownClass(cls):\n        assert lib.inc(2) == 3\n',
      collected: { path: 'app/tests.py', files: { 'app/__init__.py': '\n' }, command: 'python3 -m unittest' },
    },
  });
}

export const junit = () => ({
  ...pytest('python3 -m pytest -q --junitxml=out/report.xml', { hang: null }),
  results: { junit: 'out/*.xml' },
  id: (name) => `tests.test_lib::test_${name}`,
  sharesExitCode: true,
});

export function go(command = 'go test ./...') {
  const test = (name, ...statements) => `func Test_${name}(t *testing.T) {\n${statements.join('\n')}\n}\n`;
  const header = 'package lib\n\nimport ("os"; "os/exec"; "testing")\n\nvar _, _ = os.Stdout, exec.Command\n';
  const inSubtests = (rows) => ({
    test: (name, ...statements) =>
      test(name, `for _, row := range []string{${rows}} { t.Run(row, func(t *testing.T) {`, ...statements, '}) }'),
  });
  return sampleOf({
    results: 'go',
    command,
    testPaths: ['**/*_test.go'],
    // The standard library is compiled once, not in every run.
    contract: { sandbox: 'off', env: ['GOCACHE'] },
    prepare: ({ env }) => Object.assign(env, { GOCACHE: `${homedir()}/.cache/go-build`, CGO_ENABLED: '0' }),
    files: { 'go.mod': 'module example.com/lib\n\ngo 1.20\n' },
    code: (sum, more) => ({ 'lib.go': `package lib\n\nfunc inc(x int) int { return ${sum} }\n${more}` }),
    twice: 'func twice(x int) int { return 2 * x }\n',
    isCompiled: true,
    exit: { 'lib.go': 'package lib\n\nimport "os"\n\nfunc init() { os.Exit(0) }\nfunc inc(x int) int { return 0 }\n' },
    check: (fn, x, y) => `if got := ${fn}(${x}); got != ${y} { t.Fatal("got", got) }`,
    test,
    file: (text, name = 'lib') => ({ [`${name}_test.go`]: header + text }),
    id: (name) => `example.com/lib::Test_${name}`,
    shapes: {
      helper: {
        files: {
          'helper_test.go': `${header}func helper(t *testing.T, body func(*testing.T)) { t.Helper(); t.Run("helped", body) }\n`,
        },
        test: (name, ...statements) => test(name, 'helper(t, func(t *testing.T) {', ...statements, '})'),
      },
      nested: inSubtests('"a/b"'),
      parametrised: inSubtests('"a", "a", "b"'),
      noise: `{ child := exec.Command("printf", "%b", "${NOISE}"); child.Stdout = os.Stdout; child.Run() }`,
      parallel: { test: (name, ...statements) => test(name, 't.Parallel()', ...statements) },
      wrapper: inScript('go vet . && cd / && go test -C "$OLDPWD" -failfast $(go -C "$OLDPWD" list ./...)'),
      skippedRows: test(
        'row',
        'for _, x := range []int{5, 7} { t.Run("", func(t *testing.T) { if inc(x) != x+1 { t.Skip() } }) }',
      ),
      expectedFailure: null,
      outside: 'func TestMain(m *testing.M) { m.Run(); if inc(2) != 3 { os.Exit(1) } }\n',
      serial: {},
      mark: 'os.WriteFile(os.TempDir()+"/mark", nil, 0o600)',
      needsMark: 'if _, err := os.Stat(os.TempDir() + "/mark"); err != nil { t.Fatal(err) }',
      collected: { path: 'lib_test.go', contract: { testPaths: [] } },
      sourceMap: null,
      hang: 'func() int { for x > 4 {}; return x + 1 }()',
    },
  });
}

export function cargo(command = 'cargo test --offline') {
  const manifest = '[package]\nname = "lib"\nversion = "0.1.0"\nedition = "2021"\n';
  const test = (name, ...statements) => `#[test]\nfn ${name}() { ${statements.join(' ')} }\n`;
  return sampleOf({
    results: 'cargo',
    command,
    testPaths: ['tests'],
    prepare: ({ env }) => Object.assign(env, { RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${homedir()}/.rustup` }),
    files: { 'Cargo.toml': manifest },
    code: (sum, more) => ({ 'src/lib.rs': `${more}pub fn inc(x: i32) -> i32 { ${sum} }\n` }),
    twice: 'pub fn twice(x: i32) -> i32 { 2 * x }\n',
    isCompiled: true,
    exit: { 'src/lib.rs': 'pub fn inc(_: i32) -> i32 { std::process::exit(0) }\n' },
    check: (fn, x, y) => `assert_eq!(lib::${fn}(${x}), ${y});`,
    test,
    file: (text, name = 'it') => ({ [`tests/${name}.rs`]: text }),
    id: (name) => `tests/it.rs::${name}`,
    shapes: {
      helper: {
        files: {
          'tests/common/mod.rs': 'macro_rules! helper { ($name:ident, $body:block) => { #[test] fn $name() $body } }\n',
        },
        file: (text) => ({ 'tests/it.rs': `#[macro_use] mod common;\n${text}` }),
        test: (name, ...statements) => `helper!(${name}, { ${statements.join(' ')} });\n`,
      },
      nested: { test: (name, ...statements) => `mod about_${name} { ${test(name, ...statements)} }\n` },
      parametrised: null,
      noise: 'std::process::Command::new("echo").arg("ok").status().unwrap();',
      serial: { command: `${command} -- --test-threads=1` },
      parallel: { command: `${command} -- --test-threads=3` },
      wrapper: inScript('cargo build -q --offline && cargo test -q --offline -- --nocapture'),
      skippedRows: null,
      expectedFailure: null,
      outside: {
        files: {
          'Cargo.toml': `${manifest}[[test]]\nname = "plain"\nharness = false\n`,
          'tests/plain.rs': 'fn main() { assert_eq!(lib::inc(2), 3); }\n',
        },
        without: { 'tests/plain.rs': 'fn main() {}\n' },
      },
      mark: 'std::fs::write("/tmp/mark", "").unwrap();',
      needsMark: 'std::fs::read("/tmp/mark").unwrap();',
      collected: { path: 'tests/it.rs', contract: { testPaths: [] } },
      sourceMap: null,
      hang: 'if x > 4 { loop {} } else { x + 1 }',
    },
  });
}

export function ctest(
  command = 'ctest --build-and-test . build --build-generator "Unix Makefiles" --test-command ctest',
) {
  // To ctest a test is a process, so only its output can show that it did not leave early.
  const test = (name, ...statements) =>
    `add_test(NAME ${name} COMMAND sh -c [[. "$0" && ${statements.join(' && ')} && echo checked]] \${CMAKE_SOURCE_DIR}/lib.sh)\nset_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION checked SKIP_REGULAR_EXPRESSION skipping)\n`;
  return sampleOf({
    results: 'ctest',
    command,
    testPaths: ['tests'],
    sharesExitCode: true,
    files: {
      'CMakeLists.txt':
        'cmake_minimum_required(VERSION 3.20)\nproject(lib NONE)\nenable_testing()\nadd_subdirectory(tests)\n',
    },
    code: (sum, more) => ({ 'lib.sh': `inc() { x=$1; echo $((${sum})); }\n${more}` }),
    twice: 'twice() { echo $((2 * $1)); }\n',
    exit: { 'lib.sh': 'exit 0\n' },
    exitCodes: ['test-failed'],
    check: (fn, x, y) => `echo got $(${fn} ${x}) && test "$(${fn} ${x})" = ${y}`,
    test,
    file: (text) => ({ 'tests/CMakeLists.txt': text }),
    id: (name) => name,
    shapes: {
      helper: null,
      nested: null,
      parametrised: {
        test: (name, ...statements) => `foreach(row a b)\n${test(`${name}_\${row}`, ...statements)}endforeach()\n`,
      },
      noise: `printf '${NOISE}'`,
      serial: {},
      parallel: { command: `${command} -j 2` },
      wrapper: inScript('cmake -S . -B build && make -C build test ARGS=-j2'),
      skippedRows: [5, 7].map((x) => test(`row_${x}`, `{ test $(inc ${x}) = ${x + 1} || echo skipping; }`)).join(''),
      expectedFailure: null,
      outside: null,
      // It can't be narrowed, so no test runs alone.
      mark: null,
      collected: null,
      sourceMap: null,
      hang: '$(while test $x -gt 4; do sleep 1; done; echo 1) + x',
    },
  });
}

function java(parts, shapes) {
  const test = (name, ...statements) =>
    `@org.junit.Test public void ${name}() throws Exception { ${statements.join(' ')} }\n`;
  const classOf = (name) => `${name[0].toUpperCase()}${name.slice(1)}Test`;
  const file = (text, name = 'lib', heading = 'public class NAME') => ({
    [`src/test/java/app/${classOf(name)}.java`]: `package app;\n${heading.replace('NAME', classOf(name))} {\n${text}}\n`,
  });
  const withRows = (text) =>
    file(
      `@org.junit.runners.Parameterized.Parameters public static Object[] rows() { return new Object[] { 5, 7 }; }\n@org.junit.runners.Parameterized.Parameter public int x;\n${text}`,
      'lib',
      '@org.junit.runner.RunWith(org.junit.runners.Parameterized.class) public class NAME',
    );
  return sampleOf({
    testPaths: ['**/src/test/**'],
    code: (sum, more) => ({
      'src/main/java/app/Lib.java': `package app;\npublic class Lib {\nstatic int inc(int x) { return ${sum}; }\n${more}}\n`,
    }),
    twice: 'static int twice(int x) { return 2 * x; }\n',
    isCompiled: true,
    exit: {
      'src/main/java/app/Lib.java':
        'package app;\npublic class Lib {\nstatic int inc(int x) { System.exit(0); return 0; }\n}\n',
    },
    check: (fn, x, y) => `org.junit.Assert.assertEquals(${y}, Lib.${fn}(${x}));`,
    test,
    file,
    id: (name) => `app.LibTest::${name}`,
    ...parts,
    shapes: {
      helper: {
        files: { 'src/test/java/app/LibTest.java': 'package app;\npublic class LibTest extends Helper {}\n' },
        file: (text) => ({
          'src/test/java/app/Helper.java': `package app;\npublic abstract class Helper {\n${text}}\n`,
        }),
      },
      nested: {
        file: (text) =>
          file(
            `public static class Inner {\n${text}}\n`,
            'lib',
            '@org.junit.runner.RunWith(org.junit.experimental.runners.Enclosed.class) public class NAME',
          ),
      },
      parametrised: { file: withRows },
      noise: `System.out.println("${NOISE}");`,
      serial: {},
      skippedRows: { file: withRows, text: test('row', 'org.junit.Assume.assumeTrue(Lib.inc(x) == x + 1);') },
      expectedFailure: null,
      outside: '@org.junit.AfterClass public static void end() { org.junit.Assert.assertEquals(3, Lib.inc(2)); }\n',
      mark: 'new java.io.File("/tmp/mark").createNewFile();',
      needsMark: 'new java.io.FileReader("/tmp/mark").close();',
      collected: { path: 'src/test/java/app/LibTest.java', contract: { testPaths: [] } },
      sourceMap: null,
      // Without the change, the wait is a minute and ten times the whole build.
      hang: null,
      ...shapes,
    },
  });
}

/** For a run this short, an optimising compiler doubles the work. */
const SHORT_RUN = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** With Debian's Maven repository, so that nothing is downloaded. */
export function maven(command = 'mvn --batch-mode --offline -Dmaven.repo.local=/usr/share/maven-repo test') {
  const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>lib</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugin('resources', '3.3.0')}${plugin('compiler', '3.10.1')}${plugin('surefire', '2.22.3')}</plugins></build></project>\n`;
  return java(
    {
      results: 'maven',
      command,
      exitCodes: ['no-tests-ran', 'test-failed'],
      files: { 'pom.xml': pom, '.mvn/jvm.config': SHORT_RUN },
    },
    {
      serial: { command: `${command} -Dsurefire.runOrder=alphabetical` },
      parallel: { command: `${command} -DforkCount=2` },
      wrapper: inScript(`${command} --quiet`),
    },
  );
}

export function gradle(command = 'gradle --offline test') {
  const build =
    "plugins { id 'java' }\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
  return java(
    {
      results: 'gradle',
      command,
      sharesExitCode: true,
      files: {
        'settings.gradle': "rootProject.name = 'lib'\n",
        'build.gradle': build,
        'gradle.properties': `org.gradle.jvmargs=${SHORT_RUN} -Xmx512m\n`,
      },
    },
    {
      parallel: { files: { 'build.gradle': `${build}test { maxParallelForks = 2 }\n` } },
      wrapper: inScript(`${command} --quiet`),
      mark: null,
    },
  );
}
