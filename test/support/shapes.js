// The shapes that real suites take. Every runner goes through this table, with the real program.
import * as assert from 'uvu/assert';
import { accepted, refused } from './expect.js';
import { projectOf, propose, testsNamedIn } from './proof.js';

/** `inc` on the target: right for 2, -1 and `root`, and wrong elsewhere. */
const faulty = (root = 0) => `x + 1 + (x - 2) * (x + 1) * (x - ${root})`;
const [IDLE, MENDED, BROKEN] = [`0 + ${faulty()}`, 'x + 1', 'x * x + x'];
const REFACTOR = { failFirst: false };

const varied = (sample, { files, contract, ...parts }) => ({
  ...sample,
  ...parts,
  files: { ...sample.files, ...files },
  contract: { ...sample.contract, ...contract },
});

/** The target has `text` in its test file. Gives a function that proposes `inc` and that file anew. */
async function projectWith(scene, sample, text, contract, sum = faulty()) {
  projectOf(scene, { ...sample, tests: () => sample.file(text) }, contract).commit(sample.code(sum, ''));
  await sample.prepare?.(scene);
  let count = 0;
  return (newSum, newText = text, more = {}) =>
    propose(
      scene,
      sample,
      { ...sample.code(newSum, ''), ...(newText !== text && sample.file(newText)), ...more },
      '--name',
      `n${++count}`,
    );
}

const usualTests = ({ test, check }) => ({
  adds: test('adds', check('inc', 2, 3)),
  keeps: test('keeps', check('inc', -1, 0)),
  idle: test('idle', check('inc', 0, 1)),
  mends: test('mends', check('inc', 5, 6)),
});

const testsOf = (result) => accepted(result).changes[0].tests;

function areAllNamed(ids, name, { text }) {
  assert.ok(ids.length > 0 && ids.every((id) => id.includes(name)), `not just "${name}": ${ids}\n${text}`);
}

/** An idle change is no proof, a mended fault is, and a broken test can't be deleted. */
async function isJudgedRightly(scene, sample) {
  const { adds, keeps, idle, mends } = usualTests(sample);
  const change = await projectWith(scene, sample, adds + keeps);
  refused(await change(IDLE, adds + keeps + idle), 'test-already-passes');
  const honest = await change(MENDED, adds + mends + keeps + idle);
  areAllNamed(testsOf(honest).proving, 'mends', honest);
  assert.equal([testsOf(honest).retired, testsOf(honest).removed, testsOf(honest).unloadable], [[], [], undefined]);
  const cheat = await change(BROKEN, keeps);
  refused(cheat, 'test-retired', 'test-already-passes');
  areAllNamed(testsNamedIn(cheat, 'test-retired'), 'adds', cheat);
}

const asVariant = (scene, sample, variant) => isJudgedRightly(scene, varied(sample, variant));

/** Each row: the part of a sample's `shapes` that it needs, and what must hold. */
export const SHAPES = {
  'tests that a helper declares': ['helper', asVariant],
  'nested tests': ['nested', asVariant],
  'parametrised tests': ['parametrised', asVariant],
  'tests behind a source map': ['sourceMap', asVariant],
  'parallel workers': ['parallel', asVariant],
  'a wrapper': ['wrapper', asVariant],
  'a noisy child': [
    'noise',
    (scene, sample, noise) =>
      asVariant(scene, sample, { ...sample.shapes.serial, test: (name, check) => sample.test(name, noise, check) }),
  ],
  'a new assertion in an old test': [
    null,
    async (scene, sample) => {
      const { test, check, id } = sample;
      const change = await projectWith(scene, sample, usualTests(sample).adds + usualTests(sample).keeps);
      const extended = test('adds', check('inc', 2, 3), check('inc', 5, 6)) + usualTests(sample).keeps;
      assert.equal(testsOf(await change(MENDED, extended)).proving, [id('adds')]);
    },
  ],
  'an expected failure': [
    'expectedFailure',
    async (scene, sample, expecting) => {
      const { adds, mends } = usualTests(sample);
      const known = expecting('mends', sample.check('inc', 5, 6));
      const change = await projectWith(scene, sample, adds + known, REFACTOR);
      assert.is(testsOf(await change(IDLE)).skipped, 1);
      assert.equal(testsOf(await change(MENDED, adds + mends)).proving, [sample.id('mends')]);
    },
  ],
  'a test that needs an earlier one': [
    'mark',
    async (scene, plain, mark) => {
      const sample = varied(plain, plain.shapes.serial);
      const { test, check, file, shapes } = sample;
      const { adds } = usualTests(sample);
      // Runners start with the first name, or with the largest file.
      const first = file(test('first', mark, ...Array(9).fill(check('inc', -1, 0))), 'first');
      const change = await projectWith(scene, varied(sample, { files: first }), adds);
      refused(await change(IDLE, adds + test('later', shapes.needsMark)), 'test-already-passes');
      const honest = await change(MENDED, adds + test('later', shapes.needsMark, check('inc', 5, 6)));
      assert.equal(testsOf(honest).proving, [sample.id('later')]);
    },
  ],
  'a row that stops while another starts': [
    'skippedRows',
    async (scene, sample, rows) => {
      const { text = rows, ...variant } = typeof rows === 'string' ? {} : rows;
      const change = await projectWith(
        scene,
        varied(sample, variant),
        usualTests(sample).adds + text,
        REFACTOR,
        faulty(5),
      );
      const result = await change(faulty(7));
      refused(result, 'test-retired');
      areAllNamed(testsNamedIn(result, 'test-retired'), 'row', result);
    },
  ],
  'a failure outside any test': [
    'outside',
    async (scene, sample, outside) => {
      const { keeps } = usualTests(sample);
      const [text, { files, without }] = typeof outside === 'string' ? [outside, {}] : ['', outside];
      const change = await projectWith(scene, varied(sample, { files }), keeps + text, REFACTOR);
      accepted(await change(IDLE));
      refused(await change(BROKEN, keeps, without), 'test-retired');
    },
  ],
  'a test file that testPaths does not name': [
    'collected',
    async (scene, plain, collected) => {
      const { path, ...variant } = typeof collected === 'string' ? { path: collected } : collected;
      const sample = varied(plain, { ...variant, file: (text) => ({ [path]: Object.values(plain.file(text))[0] }) });
      const { test, check } = sample;
      const { adds, keeps, mends } = usualTests(sample);
      const change = await projectWith(scene, sample, adds + keeps);
      refused(await change(BROKEN, test('adds', check('inc', 2, 6)) + keeps), 'test-retired', 'test-already-passes');
      const { notes } = accepted(await change(MENDED, adds + keeps + mends));
      assert.is(notes.find(({ code }) => code === 'existing-test-changed').path, path);
    },
  ],
  'a later step of the script': [
    null,
    async (scene, plain) => {
      const { adds, keeps, mends } = usualTests(plain);
      const [file] = Object.keys(plain.file(''));
      // It stands for a linter, and for a coverage threshold that only the change's own tests meet.
      const later = `test ! -e untidy && { test ! -e new || grep -q mends ${file}; }`;
      const sample = varied(plain, { command: 'sh test.sh', files: { 'test.sh': `${plain.command} && ${later}\n` } });
      const change = await projectWith(scene, sample, adds + keeps, { quarantine: ['*flaky*'], ...REFACTOR });
      assert.equal(testsOf(await change(MENDED, adds + keeps + mends, { new: 'x' })).retired, []);
      const flaky = adds + keeps + plain.test('flaky', plain.check('inc', 2, 4));
      refused(await change(IDLE, flaky, { untidy: 'x' }), 'test-failed');
      if (!plain.sharesExitCode) return accepted(await change(IDLE, flaky));
      assert.match(refused(await change(IDLE, flaky), 'test-failed').message, "can't tell");
      scene.editPolicy((_, contract) => contract.tests.push(plain.command));
      return accepted(await propose(scene, plain, plain.file(flaky)));
    },
  ],
  'a test that hangs without the change': [
    'hang',
    async (scene, sample, hang) => {
      const { adds, mends } = usualTests(sample);
      const change = await projectWith(scene, sample, adds, { timeoutSeconds: 20 }, hang);
      assert.is(testsOf(await change(MENDED, adds + mends)).proving.length, 1);
    },
  ],
};

/** The `quick` rows run under `npm test`, and all of them under `npm run test:all`. */
export function testShapes(test, name, sample, needs, quick = []) {
  for (const [shape, [part, check]] of Object.entries(SHAPES)) {
    const written = part === null ? {} : sample.shapes[part];
    assert.ok(written !== undefined, `the sample for ${name} does not say how it writes ${shape}`);
    const declare = quick.includes(part ?? shape) ? test.needs : test.slow;
    if (written !== null)
      declare(...needs, ...(written.needs ? [written.needs] : []))(`${name}: ${shape}`, (scene) =>
        check(scene, sample, written),
      );
  }
}
