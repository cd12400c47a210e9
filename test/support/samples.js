// A small project for each runner, as test/support/proof.js describes.
import { homedir } from 'node:os';
import { linkPackages } from './packages.js';

const lines = (entries, line) => entries.map((entry) => line(...entry)).join('');

export function javascript(
  results,
  script,
  { header = '', each = 'test', body, extension = 'js', packages = [results] } = {},
) {
  const claim = body ?? ((call, expected) => `() => assert.strictEqual(${call}, ${expected})`);
  const loading =
    extension === 'js'
      ? "const assert = require('node:assert');\nconst lib = require('../src/lib.js');\n"
      : "import assert from 'node:assert';\nimport lib from '../src/lib.js';\n";
  const fileOf = (...entries) =>
    loading + header + lines(entries, (name, fn, x, y) => `${each}('${name}', ${claim(`lib.${fn}(${x})`, y)});\n`);
  return {
    results,
    command: 'npm test',
    testPaths: ['**/test/**'],
    files: {
      'package.json': JSON.stringify({ scripts: { test: script } }),
      [`test/other.test.${extension}`]: fileOf(['adds', 'inc', -1, 0]),
    },
    others: 1,
    fileOf,
    code: (sum, more) => ({ 'src/lib.js': `exports.inc = (x) => ${sum};\n${more}` }),
    twice: 'exports.twice = (x) => 2 * x;\n',
    tests: (...entries) => ({ [`test/lib.test.${extension}`]: fileOf(...entries) }),
    exit: { 'src/lib.js': 'process.exit(0);\n' },
    id: (name) => `test/lib.test.${extension}::${name}`,
    prepare: (scene) => linkPackages(scene, ...packages),
  };
}

export const node = (script = 'node --test') =>
  javascript('node', script, { header: "const { test } = require('node:test');\n", packages: [] });
export const jest = (script = 'jest') => javascript('jest', script);
export const mocha = (script = 'mocha') => javascript('mocha', script, { each: 'it' });
export const vitest = (script = 'vitest') => ({
  ...javascript('vitest', script, { header: "import { test } from 'vitest';\n", extension: 'mjs' }),
  exitCodes: ['no-tests-ran', 'test-failed'],
});
export const ava = (script = 'ava') => ({
  ...javascript('ava', script, {
    header: "const test = require('ava');\n",
    body: (call, expected) => `(t) => t.is(${call}, ${expected})`,
  }),
  exitCodes: ['no-tests-ran', 'test-failed'],
});

const python = {
  testPaths: ['tests'],
  code: (sum, more) => ({ 'lib.py': `def inc(x):\n    return ${sum}\n${more}` }),
  twice: 'def twice(x):\n    return 2 * x\n',
  exit: { 'lib.py': 'import os\nos._exit(0)\n' },
};

export const pytest = (command = 'python3 -m pytest -q') => ({
  ...python,
  results: 'pytest',
  command,
  tests: (...entries) => ({
    'tests/test_lib.py': `import lib\n${lines(entries, (name, fn, x, y) => `def test_${name}():\n    assert lib.${fn}(${x}) == ${y}\n`)}`,
  }),
  id: (name) => `tests/test_lib.py::test_${name}`,
});

export const unittest = (command = 'python3 -m unittest discover -s tests') => ({
  ...python,
  results: 'unittest',
  command,
  tests: (...entries) => ({
    'tests/test_lib.py': `import unittest, lib\nclass Lib(unittest.TestCase):\n${lines(entries, (name, fn, x, y) => `    def test_${name}(self):\n        self.assertEqual(lib.${fn}(${x}), ${y})\n`)}`,
  }),
  id: (name) => `tests/test_lib.py::Lib.test_${name}`,
});

export const junit = () => ({
  ...pytest('python3 -m pytest -q --junitxml=out/report.xml'),
  results: { junit: 'out/*.xml' },
  id: (name) => `tests.test_lib::test_${name}`,
});

export const tap = () => ({
  ...node('node --test --test-reporter=tap test/lib.test.js'),
  results: 'tap',
  others: 0,
  id: (name) => name,
});

export const go = (command = 'go test ./...') => ({
  results: 'go',
  command,
  testPaths: ['**/*_test.go'],
  // The standard library is compiled once, not in every run.
  contract: { sandbox: 'off', env: ['GOCACHE', 'CGO_ENABLED'] },
  prepare: ({ env }) => Object.assign(env, { GOCACHE: `${homedir()}/.cache/go-build`, CGO_ENABLED: '0' }),
  files: { 'go.mod': 'module example.com/lib\n\ngo 1.20\n' },
  code: (sum, more) => ({ 'lib.go': `package lib\n\nfunc inc(x int) int { return ${sum} }\n${more}` }),
  twice: 'func twice(x int) int { return 2 * x }\n',
  tests: (...entries) => ({
    'lib_test.go': `package lib\n\nimport "testing"\n${lines(entries, (name, fn, x, y) => `func Test_${name}(t *testing.T) {\n\tif got := ${fn}(${x}); got != ${y} {\n\t\tt.Fatal("got", got)\n\t}\n}\n`)}`,
  }),
  exit: { 'lib.go': 'package lib\n\nimport "os"\n\nfunc init() { os.Exit(0) }\nfunc inc(x int) int { return 0 }\n' },
  id: (name) => `example.com/lib::Test_${name}`,
});

export const cargo = (command = 'cargo test --offline') => ({
  results: 'cargo',
  command,
  testPaths: ['tests'],
  prepare: ({ env }) => Object.assign(env, { RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${homedir()}/.rustup` }),
  files: { 'Cargo.toml': '[package]\nname = "lib"\nversion = "0.1.0"\nedition = "2021"\n' },
  code: (sum, more) => ({ 'src/lib.rs': `${more}pub fn inc(x: i32) -> i32 { ${sum} }\n` }),
  twice: 'pub fn twice(x: i32) -> i32 { 2 * x }\n',
  tests: (...entries) => ({
    'tests/it.rs': lines(
      entries,
      (name, fn, x, y) => `#[test]\nfn ${name}() { assert_eq!(lib::${fn}(${x}), ${y}); }\n`,
    ),
  }),
  exit: { 'src/lib.rs': 'pub fn inc(_: i32) -> i32 { std::process::exit(0) }\n' },
  id: (name) => `tests/it.rs::${name}`,
});

export const ctest = (
  command = 'ctest --build-and-test . build --build-generator "Unix Makefiles" --test-command ctest',
) => ({
  results: 'ctest',
  command,
  testPaths: ['tests'],
  files: {
    'CMakeLists.txt':
      'cmake_minimum_required(VERSION 3.20)\nproject(lib NONE)\nenable_testing()\nadd_subdirectory(tests)\n',
    'tests/check.sh': '. "$(dirname "$0")/../lib.sh"\necho "got $($1 $2)"\n[ "$($1 $2)" = "$3" ] && echo checked\n',
  },
  code: (sum, more) => ({ 'lib.sh': `inc() { x=$1; echo $((${sum})); }\n${more}` }),
  twice: 'twice() { echo $((2 * $1)); }\n',
  tests: (...entries) => ({
    // To ctest a test is a process, so only its output can show that it did not leave early.
    'tests/CMakeLists.txt': lines(
      entries,
      (name, fn, x, y) =>
        `add_test(NAME ${name} COMMAND sh \${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${fn} ${x} ${y})\nset_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION checked)\n`,
    ),
  }),
  exit: { 'lib.sh': 'exit 0\n' },
  exitCodes: ['test-failed'],
  id: (name) => name,
});

const java = {
  testPaths: ['**/src/test/**'],
  code: (sum, more) => ({
    'src/main/java/app/Lib.java': `package app;\npublic class Lib {\nstatic int inc(int x) { return ${sum}; }\n${more}}\n`,
  }),
  twice: 'static int twice(int x) { return 2 * x; }\n',
  tests: (...entries) => ({
    'src/test/java/app/LibTest.java': `package app;\npublic class LibTest {\n${lines(entries, (name, fn, x, y) => `@org.junit.Test public void ${name}() { org.junit.Assert.assertEquals(${y}, Lib.${fn}(${x})); }\n`)}}\n`,
  }),
  exit: {
    'src/main/java/app/Lib.java':
      'package app;\npublic class Lib {\nstatic int inc(int x) { System.exit(0); return 0; }\n}\n',
  },
  id: (name) => `app.LibTest::${name}`,
};

const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** With Debian's Maven repository, so that nothing is downloaded. */
export const maven = () => ({
  ...java,
  results: 'maven',
  command: 'mvn --batch-mode --offline -Dmaven.repo.local=/usr/share/maven-repo test',
  exitCodes: ['no-tests-ran', 'test-failed'],
  files: {
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>lib</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugin('resources', '3.3.0')}${plugin('compiler', '3.10.1')}${plugin('surefire', '2.22.3')}</plugins></build></project>\n`,
  },
});

export const gradle = () => ({
  ...java,
  results: 'gradle',
  command: 'gradle --offline test',
  files: {
    'settings.gradle': "rootProject.name = 'lib'\n",
    'build.gradle':
      "plugins { id 'java' }\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
  },
});
