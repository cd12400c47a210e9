import * as assert from 'uvu/assert';
import { accepted, codesOf, refused } from '../support/expect.js';
import { projectOf, propose } from '../support/proof.js';
import { go, jest, maven, mocha, node, pytest, unittest, vitest } from '../support/samples.js';
import { situations } from '../support/situations.js';

const test = situations('flaky tests');

const sample = node();
const { code, file, tests } = sample;
const UNSANDBOXED = { failFirst: false, sandbox: 'off', link: [], retries: 2 };
const EDIT = code('x + 1', 'exports.edited = true;\n');

/** It fails in these of its runs, counted from 1 across all checkouts of the code that `when` picks. */
const failingIn = (scene, when, ...runs) =>
  sample.test(
    'moody',
    `if (${when}) { fs.appendFileSync('${scene.top}/count', 'x'); assert.ok(![${runs}].includes(fs.statSync('${scene.top}/count').size)); }`,
  );

const flakyOf = (result) => accepted(result).changes[0].tests.flaky;
const MOODY = 'test/moody.test.js::moody';

test('a test counts as failed only if it fails in every attempt, and the receipt says so', async (scene) => {
  projectOf(scene, sample, UNSANDBOXED).commit(file(failingIn(scene, 'lib.edited', 1, 2, 4, 5, 6), 'moody'));
  assert.equal(flakyOf(await propose(scene, sample, EDIT, '--name', 'add')), [MOODY]);
  assert.equal(codesOf(accepted(await scene.verify()).notes), ['test-flaky']);
  refused(await scene.verify('--rerun'), 'test-failed');
  scene.editPolicy((_, contract) => Object.assign(contract, { retries: 1 }));
  refused(await scene.verify(), 'receipt-insufficient');
});

test.slow()("a failure among the target's own tests on the new code is retried too", async (scene) => {
  projectOf(scene, sample, UNSANDBOXED).commit(file(failingIn(scene, 'lib.edited', 2), 'moody'));
  const added = tests(['adds', 'inc', 2, 3], ['keeps', 'inc', -1, 0], ['more', 'inc', 5, 6]);
  assert.equal(flakyOf(await propose(scene, sample, { ...EDIT, ...added })), [MOODY]);
});

test('a failure by chance without the change is no proof', async (scene) => {
  projectOf(scene, sample, { ...UNSANDBOXED, failFirst: true }).commit(
    file(failingIn(scene, '!lib.edited', 1, 2), 'moody'),
  );
  refused(await propose(scene, sample, EDIT), 'test-already-passes');
});

test.slow()('an edited test gets no second chance, but under strength its neighbour does', async (scene) => {
  const moody = failingIn(scene, 'lib.edited', 1, 2);
  projectOf(scene, sample, UNSANDBOXED).commit(file(moody, 'moody'));
  const edits = { ...EDIT, ...file(moody + sample.test('more', sample.check('inc', 5, 6)), 'moody') };
  refused(await propose(scene, sample, edits), 'test-failed');
  scene.editPolicy((_, contract) => Object.assign(contract, { strength: 'note' }));
  assert.equal(flakyOf(await propose(scene, sample, edits)), [MOODY]);
});

test('a test that a data file adds gets no second chance either', async (scene) => {
  const rows = `if (fs.existsSync('test/row')) { ${failingIn(scene, 'lib.edited', 1)} }`;
  projectOf(scene, sample, UNSANDBOXED).commit(file(rows, 'moody'));
  refused(await propose(scene, sample, { ...EDIT, 'test/row': 'new' }), 'test-failed');
});

test.slow()(
  'under strength, a known failure is told from an edited one by its name, and by its message',
  async (scene) => {
    const failing = (name, sum, body = '') => `test(${name}, () => { ${body} assert.equal(${sum}, WANTED); });\n`;
    const others = `${failing("'the network works'", 1)}const x = 2;\n`;
    const text = (wanted, rest) => file(`const WANTED = ${wanted};\n${others}${rest}`, 'red');
    const computed = (body) => failing(`\`doubles $\{x}\``, 2, body);
    projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(text(9, computed()));
    const failedIn = async (edits) =>
      (await propose(scene, sample, { ...EDIT, ...edits })).json.findings.map((one) => one.test);
    assert.equal(await failedIn(text(9, computed('lib.inc(1);'))), ['test/red.test.js::doubles 2']);
    assert.is((await failedIn(text(8, computed()))).length, 2);
    accepted(await propose(scene, sample, { ...EDIT, ...text(9, `${computed()}test('works', () => {});\n`) }));
  },
);

test.slow()(
  'new tests beside a known failure leave it alone, whatever it says and however they are named',
  async (scene) => {
    const old =
      "const title = 'red';\ntest(title, () => assert.fail(String(Math.random())));\ntest('parses dates', () => {});\n";
    const inUtc = (body) =>
      `require('node:test').describe('parses dates', () => {\ntest('in UTC', () => { ${body} });\n});\n`;
    projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(file(old, 'red'));
    scene.commit(file(`test('parses dates', () => {});\n${inUtc('')}`, 'dates'));
    const once = `if (lib.edited && !fs.existsSync('${scene.top}/tried')) throw fs.mkdirSync('${scene.top}/tried') ?? 'first';`;
    const edited = file(`test('parses dates', () => {});\n${inUtc(once)}`, 'dates');
    refused(await propose(scene, sample, { ...EDIT, ...edited }), 'test-failed');
    accepted(await propose(scene, sample, { ...EDIT, ...file(`${old}test('%s', () => {});\n`, 'red') }));
  },
);

test.slow()(
  'a new test that fails as a known failure does is refused, and the cause is put in doubt',
  async (scene) => {
    const failing = (name, cause) => `test('${name}', () => { throw new Error('${cause}'); });\n`;
    const old = failing('old', 'no settings');
    projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(file(old, 'red'));
    const added = file(old + failing('alike', 'no settings') + failing('other', 'wrong sum'), 'red');
    const result = await propose(scene, sample, { ...EDIT, ...added });
    refused(result, 'test-failed');
    assert.equal(
      result.json.findings.map(({ state }) => state),
      ['fails as another test does on the target', undefined],
    );
  },
);

test.slow()(
  'a file that fails on the target is tried again alone, and is no known failure if it then passes',
  async (scene) => {
    const count = `fs.appendFileSync('${scene.top}/count', 'x');`;
    const red = (condition) => file(`if (${condition}) throw new Error('red');\n${sample.test('loads', '')}`, 'red');
    projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note' }).commit(red('true'));
    const { runs } = accepted(await propose(scene, sample, EDIT)).changes[0];
    assert.equal(runs.filter(({ narrowed }) => narrowed).length, 2);
    assert.equal(runs.filter(({ narrowed }) => !narrowed).length, 2);
    scene.commit(red(`lib.edited || (() => { ${count} return fs.statSync('${scene.top}/count').size === 1; })()`));
    refused(await propose(scene, sample, EDIT, '--name', 'breaks'), 'test-failed');
  },
);

test.slow()('a known failure may give another time, but not another value', async (scene) => {
  const red = (time, status) =>
    file(`${sample.test('red', 'throw new Error(SAID);')}const SAID = '${time}\\n${status} !== 200';\n`, 'red');
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(
    red('2026-01-01 21:59:01', 404),
  );
  accepted(await propose(scene, sample, red('2026-01-02 22:00:03', 404)));
  refused(await propose(scene, sample, red('2026-01-01 21:59:01', 500), '--name', 'other'), 'test-failed');
});

test.slow('go')('a table may gain a row beside its known failure, if that row passes', async (scene) => {
  const runner = go();
  const table = (...rows) =>
    runner.file(
      runner.test(
        'table',
        'for name, y := range map[string]int{',
        '"old": 3,',
        ...rows,
        '} {',
        't.Run(name, func(t *testing.T) { if inc(2) != y { t.Fatal("wrong") } })',
        '}',
      ),
    );
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(table('"red": 4,'));
  runner.prepare(scene);
  const { tests: found } = accepted(await propose(scene, runner, table('"red": 4,', '"new": 3,'))).changes[0];
  assert.ok(found.alreadyFailing.includes(`${runner.id('table')}/red`));
  const withStatement = { 'lib_test.go': table('"red": 4,')['lib_test.go'].replace('t.Run', 't.Log(y)\nt.Run') };
  for (const edits of [table('"red": 4,', '"new": 5,'), table('"red": 5,', '"new": 3,'), withStatement])
    refused(await propose(scene, runner, edits, '--name', 'other'), 'test-failed');
});

test.slow()("a new subtest may join a known failure, but can't take its place", async (scene) => {
  const table = (title, rows, unused = 1) =>
    file(
      `const UNUSED = ${unused};
test('table', async (t) => {
  for (const [name, n] of [
    ${rows.join(',\n    ')}
  ]) await t.test(${title}, () => assert.ok(n < 5, 'wrong'));
});\n`,
      'table',
    );
  const [template, rows] = [`\`row \${name}\``, ["['a', 2]", "['b', 6]"]];
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(table(template, rows));
  accepted(await propose(scene, sample, table(template, [...rows, "['c', 3]"], 2)));
  const twins = ["['a', 2]", "['a', lib.edited ? 2 : 6]"];
  scene.commit(table('name', twins));
  const swapped = { ...EDIT, ...table('name', [...twins, "['a', 7]"]) };
  refused(await propose(scene, sample, swapped, '--name', 'swapped'), 'test-failed');
});

test.slow()('a new test with a longer title is no row of a known failure', async (scene) => {
  const red = (...more) => sample.test('parses', "\nconst inputs = [1];\nassert.fail('red');\n", ...more);
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(file(red(), 'red'));
  const longer = sample.test('parses dates', sample.check('inc', 2, 3));
  accepted(await propose(scene, sample, file(red() + longer, 'red')));
  const edited = file(red(`${sample.check('inc', 2, 99)}\n`) + longer, 'red');
  refused(await propose(scene, sample, edited, '--name', 'edited'), 'test-failed');
  const withLongerList = file(red().replace('[1]', '[1, 2]') + longer, 'red');
  refused(await propose(scene, sample, withLongerList, '--name', 'list'), 'test-failed');
});

test.slow()('a known failure may gain a subtest, but no assertion, and no edit inside a row', async (scene) => {
  const group = (rows, more = '') =>
    file(
      `test('group', async (t) => {
  for (const [name, text] of ${JSON.stringify(rows)}) await t.test(\`row \${name}\`, () => assert.ok(text === 'a b', 'wrong'));
  ${more}
});\n`,
      'group',
    );
  const [red, green] = [
    ['red', 'x  y'],
    ['green', 'a b'],
  ];
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(group([red]));
  accepted(await propose(scene, sample, group([red], "await t.test('new', () => assert.equal(lib.inc(2), 3));")));
  accepted(await propose(scene, sample, group([green, red]), '--name', 'row'));
  for (const edits of [group([['red', 'x y'], green]), group([red, green], 'assert.ok(lib.inc);')])
    refused(await propose(scene, sample, edits, '--name', 'edited'), 'test-failed');
});

test.slow('pytest')(
  "a known failure's table may gain a numbered row, and another's row excuses no edit",
  async (scene) => {
    const runner = pytest();
    const tables = ({ red = '', own = '', other = '' }) => ({
      'test_tables.py': `import pytest
class TestJson:
    @pytest.mark.parametrize("x", [[1, 2], [3, 1]${own}])
    def test_parse(self, x):
        assert sorted(x) == x or x in [None${red}], "wrong"
class TestYaml:
    @pytest.mark.parametrize("n", [1${other}])
    def test_parse(self, n):
        assert n < 5
`,
    });
    projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(tables({}));
    const { tests: found } = accepted(await propose(scene, runner, tables({ own: ', [4, 5]' }))).changes[0];
    assert.equal(found.alreadyFailing, ['test_tables.py::TestJson::test_parse']);
    for (const edits of [{ own: ', [5, 4]' }, { red: ', False', other: ', 2' }])
      refused(await propose(scene, runner, tables(edits), '--name', 'other'), 'test-failed');
  },
);

test.slow()('rows of one title may grow beside a known failure, but what it expects may not', async (scene) => {
  const table = (rows, expected = '1') =>
    file(
      `test('table', async (t) => {
  for (const n of [${rows}]) await t.test('row', () => { assert.ok(n < 5, 'wrong'); assert.ok([${expected}].includes(1)); });
});\n`,
      'table',
    );
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(table('1, 9'));
  accepted(await propose(scene, sample, table('1, 9, 2')));
  refused(await propose(scene, sample, table('1, 9, 2', '1, 2'), '--name', 'edited'), 'test-failed');
});

test.slow('pytest')('a known failure may gain a subTest, but no line of it may move into a block', async (scene) => {
  const runner = unittest();
  const added = ['with self.subTest("new"):', `    ${runner.check('inc', 1, 2)}`];
  const group = (more, indent = '') =>
    runner.file(
      runner.test(
        'group',
        'with self.subTest("red"):',
        `    ${runner.check('inc', 1, 3)}`,
        '    if os.name == "":',
        `        ${runner.check('inc', 2, 3)}`,
        `    ${indent}${runner.check('inc', 3, 4)}`,
        ...more,
      ),
      'group',
    );
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(group([]));
  accepted(await propose(scene, runner, group(added)));
  refused(await propose(scene, runner, group(added, '    '), '--name', 'edited'), 'test-failed');
});

test.slow('registry')('a known failure whose title names a field of its row may not be edited', async (scene) => {
  const runner = jest();
  const table = (more = '') =>
    runner.file(
      `test.each([{ row: { n: 2 } }])('is $row.n', ({ row }) => { expect(row.n).toBe(9); ${more} });\n`,
      'table',
    );
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(table());
  runner.prepare(scene);
  accepted(await propose(scene, runner, runner.code('1 + x', '')));
  refused(await propose(scene, runner, table('expect(row.n).toBe(8);'), '--name', 'edited'), 'test-failed');
});

test.slow('go')("a known failure may gain one of Go's subtests, but not beside an edit", async (scene) => {
  const runner = go();
  const subtest = (name, y) => `t.Run("${name}", func(t *testing.T) { if inc(2) != ${y} { t.Fatal("wrong") } })`;
  const group = (...subtests) => runner.file(runner.test('group', ...subtests));
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(
    group(subtest('red', 4)),
  );
  runner.prepare(scene);
  accepted(await propose(scene, runner, group(subtest('red', 4), subtest('new', 3))));
  refused(await propose(scene, runner, group(subtest('red', 5), subtest('new', 3)), '--name', 'edited'), 'test-failed');
});

test.slow('registry')("a known failure's table may gain a row where it is written as text", async (scene) => {
  const runner = jest();
  const table = (...rows) =>
    runner.file(
      `test.each\`\nname | n\n${rows.map(([name, n]) => `\${'${name}'} | \${${n}}\n`).join('')}\`('is $name', ({ n }) => { expect(n < 5).toBe(true); });\n`,
      'table',
    );
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(table(['red', 9]));
  runner.prepare(scene);
  accepted(await propose(scene, runner, table(['red', 9], ['new', 2])));
  refused(await propose(scene, runner, table(['red', 8], ['new', 2]), '--name', 'edited'), 'test-failed');
});

test.slow('pytest')('a failing row with a name of its own may change its number', async (scene) => {
  const runner = pytest();
  const table = (above = '') => ({
    'test_table.py': `import pytest
@pytest.mark.parametrize("name, x", [${above}("red", [3, 1])])
def test_sorted(name, x):
    assert sorted(x) == x, "wrong"
`,
  });
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(table());
  accepted(await propose(scene, runner, table('("new", [1, 2]), ')));
});

test.slow('pytest')('a doctest in a text file may go on failing when it moves down', async (scene) => {
  const runner = pytest();
  const page = (gap) => ({ 'test_page.txt': `${gap}Some prose.\n\n>>> 1 + 1\n3\n` });
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(page(''));
  const { tests: found } = accepted(await propose(scene, runner, page('\n'.repeat(12)))).changes[0];
  assert.equal(found.alreadyFailing, ['test_page.txt::test_page.txt']);
});

test.slow('bubblewrap')('a new test that lacks the network is told so', async (scene) => {
  projectOf(scene, sample, { failFirst: false });
  const online = file(sample.test('online', "throw new Error('connect ENETUNREACH');"), 'online');
  assert.match(refused(await propose(scene, sample, online), 'test-failed').hint, '"network": true');
});

for (const sandbox of ['off', 'required']) {
  test.slow('bubblewrap')(
    `a known failure may name a temporary file and a UUID, with the sandbox ${sandbox}`,
    async (scene) => {
      const folder = "fs.mkdtempSync(require('node:os').tmpdir() + '/mine-')";
      const reading = (name) =>
        `// ${name}\n${sample.test('reads', `fs.readFileSync(${folder} + '/' + crypto.randomUUID() + FILE);`)}const FILE = '${name[0]}';\n`;
      projectOf(scene, sample, { ...UNSANDBOXED, sandbox, knownFailures: 'note', strength: 'note' }).commit(
        file(reading('.old'), 'red'),
      );
      const { alreadyFailing } = accepted(await propose(scene, sample, file(reading('.new'), 'red'))).changes[0].tests;
      assert.equal(alreadyFailing, ['test/red.test.js::reads']);
      refused(await propose(scene, sample, file(reading('/inner'), 'red'), '--name', 'other'), 'test-failed');
    },
  );
}

test.slow()('a known failure is told from a new test of its title in another suite', async (scene) => {
  const suite = (name, body) => `describe('${name}', () => { test('empty', () => { ${body} }); });\n`;
  const old = suite('old', 'assert.fail();');
  projectOf(scene, sample, { ...UNSANDBOXED, knownFailures: 'note', strength: 'note' }).commit(file(old, 'red'));
  accepted(await propose(scene, sample, { ...EDIT, ...file(old + suite('new', ''), 'red') }));
});

test.slow('bubblewrap', 'pytest')('mending a failing row, and adding one, excuses no other row', async (scene) => {
  const runner = pytest();
  const rows = (...numbers) =>
    `import pytest, rule\nCASES = [\n${numbers.map((n) => `    {'n': ${n}},\n`).join('')}]\n` +
    "@pytest.mark.parametrize('case', CASES)\ndef test_ok(case):\n    result = rule.ok(case)\n    assert result\n";
  const files = (failing, ...numbers) => ({
    'rule.py': `def ok(case):\n    return case['n'] != ${failing}\n`,
    'tests/test_rows.py': rows(...numbers),
  });
  projectOf(scene, runner, { failFirst: false, knownFailures: 'note', strength: 'note' }).commit(files(0, 0, 1));
  assert.match(refused(await propose(scene, runner, files(1, 0, 1, 2)), 'test-retired').test, 'test_ok');
});

const FIRST_TRY_FAILS = 'if (!globalThis.tried) { globalThis.tried = true; throw new Error(); }';
const SUREFIRE = maven(`${maven().command} -Dsurefire.rerunFailingTestsCount=1`);
const OWN_RETRIES = [
  ['maven', SUREFIRE, `static int tries;\n${SUREFIRE.test('moody', 'org.junit.Assert.assertTrue(++tries > 1);')}`],
  ['registry', jest(), `jest.retryTimes(1);\ntest('moody', () => { ${FIRST_TRY_FAILS} });\n`],
  ['registry', vitest(), `test('moody', { retry: 1 }, () => { ${FIRST_TRY_FAILS} });\n`],
  ['registry', mocha(), `it('moody', function () { this.retries(1); ${FIRST_TRY_FAILS} });\n`],
  [
    'rerunfailures',
    pytest('/usr/bin/python3 -m pytest -q --reruns 1'),
    'tries = []\ndef test_moody():\n    tries.append(1)\n    assert len(tries) > 1\n',
  ],
];

for (const [need, runner, text] of OWN_RETRIES) {
  test.slow('bubblewrap', need)(`${runner.results}: the runner's own retry counts as an attempt`, async (scene) => {
    projectOf(scene, runner, { failFirst: false });
    await runner.prepare?.(scene);
    refused(await propose(scene, runner, runner.file(text, 'moody')), 'test-failed');
    scene.commit(runner.file(text, 'moody'));
    assert.match(`${flakyOf(await propose(scene, runner, runner.code('1 + x', '')))}`, /::(test_)?moody$/);
  });
}

test("a retry in Surefire's XML counts as an attempt", async (scene) => {
  const xml = '<testsuite><testcase classname="Sum" name="adds"><flakyFailure message="once"/></testcase></testsuite>';
  scene.project({
    contract: { results: { junit: 'out.xml' }, failFirst: false },
    files: { 'spec/add.sh': `echo '${xml}' > out.xml\n` },
  });
  assert.equal(flakyOf(await scene.run()), ['Sum::adds']);
});

test('deleting a quarantined test weakens the suite', async (scene) => {
  const contract = { ...UNSANDBOXED, quarantine: ['*moody'], strength: 'review' };
  projectOf(scene, sample, contract).commit(file(sample.test('moody', sample.check('inc', 1, 9)), 'moody'));
  const { notes } = accepted(await propose(scene, sample, { 'test/moody.test.js': null }, '--name', 'add'));
  assert.ok(codesOf(notes).includes('test-weakened'));
  refused(await scene.verify(), 'approval-needed');
});

test.run();
