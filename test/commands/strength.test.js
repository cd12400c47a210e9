// What only runs can show: hollow tests, inline tests and mutants.
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { projectOf, propose } from '../support/proof.js';
import { cargo, go, maven, node, pytest, vitest } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('strength');

const [ADDS, KEEPS, DOUBLES] = [
  ['adds', 'inc', 2, 3],
  ['keeps', 'inc', -1, 0],
  ['doubles', 'twice', 2, 4],
];
const notesOf = ({ json }, wanted) => json.notes.filter(({ code }) => code === wanted);

const LANGUAGES = [
  [test.needs('bubblewrap'), node(), 'lib.twice(2);'],
  [test.slow('bubblewrap', 'pytest'), pytest(), 'lib.twice(2)'],
  [test.slow('bubblewrap', 'go'), go(), 'twice(2)'],
  [test.slow('bubblewrap', 'cargo'), cargo(), 'let _ = lib::twice(2);'],
  [test.slow('bubblewrap', 'maven'), maven(), 'Lib.twice(2);'],
];

for (const [declare, sample, call] of LANGUAGES) {
  declare(
    `${sample.results}: a test that only calls is hollow, and a mutant shows the function that it leaves untested`,
    async (scene) => {
      const { code, tests, twice, file, check } = sample;
      projectOf(scene, sample, { strength: 'review', probeSeconds: 120 });
      await sample.prepare?.(scene);
      const old = [ADDS, KEEPS].map(([name, ...args]) => sample.test(name, check(...args))).join('');
      const hollow = { ...code('x + 1', twice), ...file(old + sample.test('doubles', call)) };
      const result = await propose(scene, sample, hollow);
      refused(result, 'test-already-passes');
      assert.equal(
        notesOf(result, 'test-hollow').map((note) => note.test),
        [sample.id('doubles')],
        result.text,
      );

      const more = `${twice}\n${twice.replace(/twice/i, 'spare')}`;
      const real = await propose(
        scene,
        sample,
        { ...code('x + 1', more), ...tests(ADDS, KEEPS, DOUBLES) },
        '--name',
        'add',
      );
      assert.equal(accepted(real).changes[0].tests.proving, [sample.id('doubles')]);
      assert.equal(
        notesOf(real, 'edit-untested').map(({ excerpt }) => /\+ (\w+) does nothing/.exec(excerpt)?.[1]),
        ['spare'],
        real.text,
      );
      says(await scene.exec('gate', 'show', 'add', '--diff'), 'caught 2 of 3 mutants.', '! a mutant of the next edit');
    },
  );
}

const sample = node();
const UNSANDBOXED = { strength: 'review', sandbox: 'off', link: [] };

test.slow()('a test of a new constant is not hollow, and one that mocks its subject is', async (scene) => {
  const { code, file, twice } = sample;
  projectOf(scene, sample, UNSANDBOXED);
  const adding = (body) => ({
    'src/more.js': `${twice}exports.LIMIT = 9;\n`,
    ...code('x + 1', ''),
    ...file(`const more = require('../src/more.js');\n${sample.test('more', body)}`, 'more'),
  });
  const mocked = await propose(scene, sample, adding('more.twice = () => 4; assert.equal(more.twice(2), 4);'));
  refused(mocked, 'test-already-passes');
  accepted(await propose(scene, sample, adding('assert.equal(more.LIMIT, 9);')));
});

test('beside a test that a guard fires, one that it stays quiet is no proof and no fault', async (scene) => {
  projectOf(scene, sample, UNSANDBOXED);
  const guard = sample.code('x + 1', 'exports.guard = (x) => { if (x < 0) throw new RangeError(); };\n');
  const quiet = sample.test('does not refuse one', 'lib.guard(1);') + sample.test('works', 'lib.guard(2);');
  const fires = sample.test('refuses', 'assert.throws(() => lib.guard(-1), RangeError);');
  const hollowIn = async (text) => {
    const result = await propose(scene, sample, { ...guard, ...sample.file(text, 'guard') });
    return notesOf(result, 'test-hollow').map((note) => note.test.split('::')[1]);
  };
  assert.equal(await hollowIn(quiet), ['does not refuse one', 'works']);
  assert.equal(await hollowIn(fires + quiet), ['works']);
});

test.slow()('a mutant that loops for ever is cut short, and what there is no time for is counted', async (scene) => {
  const { code, tests } = sample;
  const looping = {
    ...code(
      'x + 1',
      'exports.twice = (x) => {\n  let sum = 0;\n  while (sum !== 2 * x && x)\n    sum += 1;\n  return sum;\n};\n',
    ),
    ...tests(ADDS, KEEPS, DOUBLES),
  };
  projectOf(scene, sample, { ...UNSANDBOXED, probeSeconds: 100 });
  const [{ probe, unprobed }] = accepted(await propose(scene, sample, looping)).changes;
  assert.equal([probe.find(({ line }) => line === 5).needed, unprobed], [true, undefined]);
  scene.editPolicy((_, contract) => Object.assign(contract, { probeSeconds: 0.001 }));
  const [hurried] = accepted(await propose(scene, sample, looping, '--name', 'hurried')).changes;
  assert.equal([hurried.probe, hurried.unprobed], [[], probe.length]);
});

test('a weakened test waits for a person, and no format hides its lines', async (scene) => {
  projectOf(scene, sample, { ...UNSANDBOXED, failFirst: false });
  const weakened = sample.file(
    sample.test('adds', 'assert.ok(lib.inc(2));') + sample.test('keeps', sample.check('inc', -1, 0)),
  );
  accepted(await propose(scene, sample, weakened, '--name', 'add'));
  const result = await scene.verify('--rerun');
  assert.is(refused(result, 'approval-needed').test, sample.id('adds'));
  assert.equal(codesOf(result.json.notes), ['test-weakened']);
  const shown = async (format) => (await scene.exec('gate', 'verify', 'agent/add', '--format', format)).text;
  assert.match(
    (await shown('markdown')).split('<details>')[0],
    /waiting for a person[\s\S]*strictEqual[\s\S]*\+ assert\.ok/,
  );
  assert.match(await shown('github'), /::warning file=test\/lib\.test\.js,line=\d+.*assert\.ok/);
  scene.commit({ '.gaterc.json': null });
  refused(await scene.gate('inspect', 'agent/add'), 'test-weakened');
});

const INLINE = [
  [
    test.needs('bubblewrap', 'pytest'),
    pytest('python3 -m pytest -q --doctest-modules'),
    'inline.py',
    (sum, rows) =>
      `def inc(x):\n    """Adds one.\n\n${rows.map(([x, y]) => `    >>> inc(${x})\n    ${y}\n`).join('')}    """\n    return ${sum}\n`,
  ],
  [
    test.slow('bubblewrap', 'cargo'),
    cargo(),
    'src/main.rs',
    (sum, rows) =>
      `fn main() { inc(1); }\nfn inc(x: i32) -> i32 { ${sum} }\n#[cfg(test)]\nmod tests {\n${rows.map(([x, y]) => `#[test]\nfn at_${x}() { assert_eq!(super::inc(${x}), ${y}); }\n`).join('')}}\n`,
  ],
  [
    test.slow('bubblewrap', 'registry'),
    vitest(),
    'src/inline.js',
    (sum, rows) =>
      `export const inc = (x) => ${sum};\nif (import.meta.vitest) {\n${rows.map(([x, y]) => `import.meta.vitest.it('at ${x}', () => import.meta.vitest.expect(inc(${x})).toBe(${y}));\n`).join('')}}\n`,
    { 'vitest.config.mjs': "export default { test: { includeSource: ['src/*.js'] } };\n" },
  ],
];

test.needs('bubblewrap', 'pytest')(
  'a doctest goes back to its own definition, among several of one name',
  async (scene) => {
    const runner = pytest('python3 -m pytest -q --doctest-modules');
    const doc = (indent, call, value) => `${indent}"""\n${indent}>>> ${call}\n${indent}${value}\n${indent}"""\n`;
    const source = (sum, size) =>
      'from typing import overload\n@overload\ndef inc(\n    x: int\n) -> int: ...\n' +
      `def inc(x):\n${doc('    ', 'inc(2)', 3)}    return ${sum}\n` +
      `class Box:\n    @property\n    def size(self):\n${size.doc ?? ''}        return ${size.value}\n` +
      '    @size.setter\n    def size(self, value):\n        pass\n';
    const old = { doc: doc('        ', 'Box().size', 1), value: 1 };
    projectOf(scene, runner, { strength: 'note', failFirst: false }).commit({ 'inline.py': source('x + 1', old) });
    accepted(await propose(scene, runner, { 'inline.py': source('1 + x', old) }));
    const broken = await propose(scene, runner, { 'inline.py': source('x + 1', { value: 2 }) }, '--name', 'broken');
    assert.match(refused(broken, 'test-retired').test, 'Box.size');
  },
);

const documented = (value, examples) =>
  `def f(x):\n    """\n${examples.replace(/^/gm, '    ')}\n    """\n    return ${value}\n`;
const ONE = documented('x + 1', '>>> f(1)\n2');
const twins = (first, second) =>
  `if False:\n${first.replace(/^(?=.)/gm, '    ')}else:\n${second.replace(/^(?=.)/gm, '    ')}`;
const [BARE, ZERO] = ['def f(x):\n    return 0\n', documented('0', '>>> f(1)\n0')];
const FAILING = documented('x', '>>> f(0)\n5');
const DOCTEST_EDITS = {
  'only its spaces are rewritten': [
    documented('x * 2', ">>> f('a ')\n'a a '"),
    documented('x.strip() * 2', ">>> f('a ')\n'aa'"),
    'test-retired',
  ],
  'its lines end in CRLF': [
    ...[ONE, documented('x + 2', '>>> f(1)\n3')].map((text) => text.replaceAll('\n', '\r\n')),
    'test-retired',
  ],
  'it was failing, and is rewritten': [
    documented('x + 1', '>>> f(1)\n2\n>>> f(0)\n5'),
    documented('x + 9', '>>> f(1)\n77\n>>> f(0)\n5'),
    'test-failed',
  ],
  'it was failing, and its lines move': [
    `def g(x):\n    return x\n${FAILING}`,
    `${ONE.replaceAll('f(', 'g(')}${FAILING}`,
  ],
  'a twin of its function is added above it': [ONE, twins(BARE, ONE)],
  'its twin gets a doctest': [twins(BARE, ONE), twins(ZERO, ONE)],
  'its twin is removed': [twins(ZERO, ONE), ONE],
};

for (const [name, [before, after, code]] of Object.entries(DOCTEST_EDITS)) {
  test.slow('bubblewrap', 'pytest')(`a doctest is judged as the target wrote it, if ${name}`, async (scene) => {
    const runner = pytest('python3 -m pytest -q --doctest-modules');
    projectOf(scene, runner, { strength: 'note', failFirst: false, knownFailures: 'note' }).commit({
      'inline.py': before,
    });
    const result = await propose(scene, runner, { 'inline.py': after });
    assert.equal(codesOf(result.json.findings), code ? [code] : []);
  });
}

const rustDoc = (prefix, ...lines) => ['```', ...lines, '```'].map((line) => `${prefix} ${line}\n`).join('');
const rustInc = (step) => `pub fn inc(x: i32) -> i32 { x + ${step} }\n`;
const gives = (x, y) => `assert_eq!(lib::inc(${x}), ${y});`;
const worksIf = (holds) => `#[cfg(test)]\nmod tests {\n#[test]\nfn works() {\nassert!(${holds});\n}\n}\n`;
const RED_DOCTEST = rustDoc('///', gives(1, 2), gives(0, 5)) + rustInc(1);
const MODULES = { 'src/lib.rs': 'mod a;\nmod b;\n', 'src/a.rs': worksIf('1 > 2'), 'src/b.rs': worksIf('2 > 1') };
const RUST_EDITS = {
  "a crate's doctest with CRLF is rewritten": [
    ...[1, 2].map((step) => ({
      'src/lib.rs': (rustDoc('//!', gives(0, step)) + rustInc(step)).replaceAll('\n', '\r\n'),
    })),
    'test-retired',
  ],
  'a failing doctest is rewritten': [
    { 'src/lib.rs': RED_DOCTEST },
    { 'src/lib.rs': rustDoc('///', gives(1, 77), gives(0, 5)) + rustInc(9) },
    'test-failed',
  ],
  'a failing doctest moves down': [
    { 'src/lib.rs': `pub fn other() {}\n${RED_DOCTEST}` },
    { 'src/lib.rs': `${rustDoc('///', 'lib::other();')}pub fn other() { inc(1); }\n${RED_DOCTEST}` },
  ],
  'a doctest that does not compile moves down': [
    ...['', '\n'.repeat(9)].map((gap) => ({
      'src/lib.rs': `${rustDoc('///', `lib::f(${gap.length});`)}pub fn f(_: u8) { let _ = ${gap.length};${gap} }\n${rustDoc('///', 'missing();')}${rustInc(1)}`,
    })),
  ],
  "a doctest is rewritten to match its twin's": [
    ...[1, 2].map((step) => ({
      'src/lib.rs': `${rustDoc('///', gives(0, step))}#[cfg(unix)]\n${rustInc(step)}${rustDoc('///', gives(0, 2))}#[cfg(windows)]\n${rustInc(2)}`,
    })),
    'test-retired',
  ],
  "a failing test's namesake in another module is edited": [MODULES, { 'src/b.rs': worksIf('3 > 1') }],
  'a failing test is edited': [MODULES, { 'src/a.rs': worksIf('1 > 3') }, 'test-failed'],
};

for (const [name, [before, after, code]] of Object.entries(RUST_EDITS)) {
  test.slow('bubblewrap', 'cargo')(`cargo: an inline test is judged by its own text, if ${name}`, async (scene) => {
    const runner = cargo();
    projectOf(scene, runner, { strength: 'note', failFirst: false, knownFailures: 'note' }).commit({
      'tests/it.rs': null,
      ...before,
    });
    runner.prepare(scene);
    assert.equal(codesOf((await propose(scene, runner, after)).json.findings), code ? [code] : []);
  });
}

for (const [declare, runner, path, source, files] of INLINE) {
  declare(
    `${runner.results}: inline tests are run as the target wrote them, and a new one can prove`,
    async (scene) => {
      projectOf(scene, runner, { strength: 'note' }).commit({ [path]: source('x * x - 1', [[2, 3]]), ...files });
      await runner.prepare?.(scene);
      refused(
        await propose(scene, runner, { [path]: source('x * 3', [[2, 6]]) }),
        'test-retired',
        'test-already-passes',
      );
      const { proving } = accepted(
        await propose(scene, runner, {
          [path]: source('x + 1', [
            [2, 3],
            [5, 6],
          ]),
        }),
      ).changes[0].tests;
      assert.is(proving.length, 1);
    },
  );
}

test.run();
