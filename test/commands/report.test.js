import { marked } from 'marked';
import * as assert from 'uvu/assert';
import { accepted, codesOf, refused, says } from '../support/expect.js';
import { statementOn } from '../support/receipts.js';
import { plan } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('proof, the probe and the report, with a runner that prints TAP');

const padding = '#\n'.repeat(8);
const library = (sum, limit, last = '') => `add() { echo ${sum}; }\n${padding}limit=${limit}\n${padding}${last}`;
/** Counts its runs. The names of the tests come from spec/names. */
const runner = (scene) =>
  `echo run >> ${scene.top}/runs\n. lib/add.sh\nword=ok; [ "$(add 2 3)" = 5 ] || word='not ok'\nsed "s/^/$word - /" spec/names\necho "ok - always"\necho "1..$(($(wc -l < spec/names) + 1))"\n`;

function project(scene, contract, names = 'adds\n') {
  return scene.project({
    contract: { results: 'tap', testPaths: ['spec'], maxContentLength: 200_000, ...contract },
    files: { 'lib/add.sh': library(0, 1), 'spec/add.sh': runner(scene), 'spec/names': names },
  });
}

const writing = (content, ...more) => plan({ path: 'lib/add.sh', content }, ...more);

function runsSince(scene) {
  const count = scene.read('../runs').split('\n').length - 1;
  scene.write({ runs: '' }, scene.top);
  return count;
}

test('a baseline is remembered for the same tree, contract and dependencies, and never for a rerun', async (scene) => {
  project(scene, { link: ['deps'], failFirst: false }).commit({
    '.gitignore': 'deps\n',
    'deps/x': '',
    'lib/add.sh': library(5, 0),
  });
  let count = 0;
  const runs = async () =>
    (await scene.change(writing(library(5, ++count)), '--name', `n${count}`)) && runsSince(scene);
  assert.equal([await runs(), await runs()], [2, 1]);
  accepted(await scene.gate('verify', 'agent/n2', '--rerun'));
  assert.is(runsSince(scene), 2);
  const damage = () =>
    scene.exec(
      'sh',
      '-c',
      'for file in ~/.cache/gate/runs/*; do printf x | dd of=$file bs=1 seek=40 conv=notrunc; done',
    );
  for (const change of [
    damage,
    () => scene.write({ 'deps/x': 'new' }),
    () => scene.editPolicy((_, contract) => Object.assign(contract, { timeoutSeconds: 99 })),
  ]) {
    await change();
    assert.is(await runs(), 2);
  }
  accepted(await scene.gate('merge', `n${count}`));
  assert.is(await runs(), 1);
});

test("a rerun in a range holds each change to its proof, and lets people's commits change tests", async (scene) => {
  await project(scene, {}, 'adds\nold\n').change(writing(library(5, 1)));
  await scene.onBranch(
    'mine',
    () =>
      scene.git('merge', '-q', 'agent/add') || scene.commit({ 'spec/names': 'renamed\n', 'lib/add.sh': library(5, 2) }),
  );
  assert.equal(accepted(await scene.gate('verify', 'mine', '--agents-only', '--rerun')).changes[0].tests.proving, [
    'adds',
    'old',
  ]);
});

test.slow()('100,000 tests are read, and 5,000 that prove a change still fit on a screen', async (scene) => {
  const names = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix} ${index}\n`).join('');
  project(scene, {}, names(5000, 'adds')).commit({
    'spec/more': names(95_000, 'ok - steady'),
    'spec/add.sh': runner(scene).replace('echo "ok - always"', 'cat spec/more').replace('+ 1))', '+ 95000))'),
  });
  const { tests } = (await scene.change(writing(library(5, 1)))).changes[0];
  assert.equal([tests.passed, tests.provingCount], [100_000, 5000]);
  const { text } = await scene.exec('gate', 'verify', 'agent/add');
  says({ text }, '5000 tests went from failing to passing. 95000 other tests pass.', 'and 4990 more');
  assert.ok(text.split('\n').length <= 24, text);
});

test('the probe marks the edit that no test needs, in the diff and on its line, and changes no verdict', async (scene) => {
  project(scene, { probeSeconds: 60 });
  const { notes } = await scene.change(
    writing(
      library(5, 9, '\n# A comment.\n'),
      { path: 'lib/README.md', content: 'x' },
      { path: 'lib/new', content: 'x\n' },
    ),
  );
  assert.equal(
    statementOn(scene).predicate.probe.map(({ path, line, needed }) => `${path}:${line} ${needed}`),
    ['lib/add.sh:1 true', 'lib/add.sh:10 false', 'lib/new:1 false'],
  );
  assert.equal(codesOf(notes), ['edit-untested']);
  says(
    await scene.exec('gate', 'show', 'add', '--diff'),
    ' #\n! no test needs the next edit\n-limit=1\n+limit=9\n',
    '@@\n-add() { echo 0; }\n',
  );
  says(
    await scene.exec('gate', 'verify', 'agent/add', '--format', 'github'),
    '::warning file=lib/add.sh,line=10,endLine=10,',
  );
});

test.slow()('hunks that the probe has no time for are counted', async (scene) => {
  project(scene, { probeSeconds: 1 }).commit({
    'spec/add.sh': `grep -q 'echo 0' lib/add.sh && grep -q limit=9 lib/add.sh && sleep 60\n${runner(scene)}`,
  });
  await scene.change(writing(library(5, 9)));
  const { probe, unprobed } = statementOn(scene).predicate;
  assert.equal([probe, unprobed], [[], 2]);
});

test('the report is in the order of what a reviewer must do, and names stay text when it is rendered', async (scene) => {
  const name = 'x](https://example.com) <img src=x> | `y` @team </details>';
  project(scene, { reviewPaths: ['**'], probeSeconds: 60 }, `${name}\n`);
  await scene.change({ ...writing(library(5, 9), { path: '.ci/<b>run', content: 'x' }), goal: `Fix ${name}` });
  refused(await scene.verify(), 'approval-needed');
  const [terminal, markdown] = [
    await scene.exec('gate', 'verify', 'agent/add'),
    await scene.exec('gate', 'verify', 'agent/add', '--format', 'markdown'),
  ];
  for (const { exit, stdout, stderr } of [terminal, markdown]) {
    assert.equal([exit, stderr], [1, '']);
    assert.match(
      stdout,
      /^[^\n]*aiting for a person.*Goal.*Needs a person.*\.ci\/.*gate approve agent\/add.*Proof: 1 test.*no test needs.*add\.sh:10.*Sandbox/s,
    );
  }
  const html = marked.parse(markdown.stdout, { gfm: true });
  assert.equal([...new Set(html.match(/(?<=<)\w+/g))].sort(), [
    'code',
    'details',
    'h3',
    'li',
    'p',
    'strong',
    'summary',
    'ul',
  ]);
  assert.not.match(html.replace(/<code>.*?<\/code>/g, ''), /@team|example\.com/);
});

test('a report that the tree brings, or that is cut short, is not believed', async (scene) => {
  const xml = '<testsuite><testcase classname="a" name="b"/></testsuite>';
  scene.project({
    contract: { results: { junit: 'lib/*.xml' }, failFirst: false },
    files: { 'spec/add.sh': '. lib/add.sh\n' },
  });
  refused(await scene.run(writing('#', { path: 'lib/mine.xml', content: xml })), 'no-tests-ran');
  assert.match(
    refused(await scene.run(writing(`echo '${xml.slice(0, -5)}' > lib/out.xml`)), 'no-tests-ran').message,
    'not whole XML',
  );
  refused(await scene.run(writing(`ln -s ${scene.input(xml)} lib/out.xml`)), 'no-tests-ran');
  refused(await scene.run(writing('truncate -s 300M lib/out.xml')), 'too-large');
  await scene.change(writing(`echo '${xml}' > lib/out.xml`));
});

test.slow()(
  'init and doctor say how many tests they read, and give the line that quarantines a failing one',
  async (scene) => {
    const spec =
      "const { test } = require('node:test');\ntest('works', () => {});\ntest('needs the network', () => { throw new Error('no'); });\n";
    scene.repository({
      'package.json': JSON.stringify({ scripts: { test: 'npm run unit', unit: 'node --test' } }),
      'src/a.js': '',
      'test/a.test.js': spec,
    });
    says(
      await scene.exec('gate', 'init', '--hooks', 'git'),
      'Read 2 tests: 1 passed, 1 failed',
      '"quarantine": ["test/a.test.js::needs the network"]',
    );
    const policy = JSON.parse(scene.read('.gaterc.json'));
    assert.equal([policy.contracts.default.results, policy.contracts.default.retiring], ['node', 'review']);
    policy.contracts.old = { paths: ['src/**'], tests: ['npm test'] };
    scene.commit({ '.gaterc.json': JSON.stringify(policy) });
    const result = await scene.gate('doctor', '--test');
    assert.is(refused(result, 'test-failed').test, 'test/a.test.js::needs the network');
    says(result, 'read 2 tests', 'the contract \\"old\\" goes by the exit code alone');
  },
);

test('the report tells a test that failed from one that could not be loaded', async (scene) => {
  scene.project({
    contract: { tests: ['node --test'], results: 'node', testPaths: ['spec'] },
    files: { 'lib/a.js': 'exports.a = 0;\n' },
  });
  const testOf = (name) => ({
    path: `spec/${name}.test.js`,
    content: `const { ${name} } = require('../lib/${name}.js');\nrequire('node:test')('${name}', () => require('node:assert').ok(${name}));\n`,
  });
  const code = ['a', 'b'].map((name) => ({ path: `lib/${name}.js`, content: `exports.${name} = 1;\n` }));
  scene.editPolicy((_, contract) => Object.assign(contract, { maxFiles: 4 }));
  await scene.change({ ...plan(...code, testOf('a'), testOf('b')), test_command: 'node --test' });
  says(
    await scene.exec('gate', 'show', 'add'),
    'Proof: 1 test went from failing to passing. 1 new test passes, and could not be loaded without the change.',
    'spec/b.test.js::b  could not be loaded',
  );
});

test('a JUnit report may have a long attribute, and must list the failures that it counts', async (scene) => {
  const report = (counts) =>
    `<testsuite ${counts}><properties><property value="${'x'.repeat(140_000)}"/></properties><testcase classname="a" name="b"/></testsuite>`;
  scene.project({
    contract: {
      tests: ['cp lib/report out.xml'],
      results: { junit: 'out.xml' },
      failFirst: false,
      maxContentLength: 200_000,
    },
    files: { 'lib/report': report('') },
  });
  const reporting = (counts) => ({
    ...plan({ path: 'lib/report', content: report(counts) }),
    test_command: 'cp lib/report out.xml',
  });
  assert.match(refused(await scene.run(reporting('failures="1"')), 'no-tests-ran').message, 'counts 1 failure');
  await scene.change(reporting('failures="0"'));
});

test.needs('bubblewrap')('results past the limit are too large, in the sandbox too', async (scene) => {
  scene.project({ contract: { tests: ['yes'], results: 'tap', sandbox: 'required', parallel: false } });
  refused(await scene.run({ ...plan(), test_command: 'yes' }), 'too-large');
});

test.run();
