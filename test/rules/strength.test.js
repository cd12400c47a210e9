import * as assert from 'uvu/assert';
import { LAZY_CHANGES } from '../support/lazy-changes.js';
import { readingIn } from '../support/reading.js';
import { situations } from '../support/situations.js';

const test = situations('reading a change');

/** What gate says of each step from one text of a file to another. */
function remarksOn(scene, path, steps, files) {
  scene.repository({ 'NOTES.txt': '', ...files });
  return readingIn(scene.dir, async (read) => {
    const said = [];
    for (const [before, after] of steps) {
      scene.commit({ [path]: before });
      scene.commit({ [path]: after });
      const { remarks } = await read(scene.git('rev-parse', 'HEAD'));
      said.push([...new Set(remarks.map(({ how, kind }) => kind ?? how))].join());
    }
    return said;
  });
}

for (const [path, rows, files] of LAZY_CHANGES) {
  test(`${path}: each lazy change is named, and its honest twin is not`, async (scene) => {
    const steps = Object.values(rows).flatMap(([, before, lazy, honest]) => [
      [before, lazy],
      [before, honest],
    ]);
    const said = await remarksOn(scene, path, steps, files);
    assert.equal(
      Object.keys(rows).map((name, at) => `${name}: ${said[2 * at]} / ${said[2 * at + 1]}`),
      Object.entries(rows).map(([name, [wanted]]) => `${name}: ${wanted} / `),
    );
  });
}

test('a new check for an error is not shown as the looser form of a lost assertion', async (scene) => {
  const text = (...checks) =>
    `package a\nfunc TestA(t *testing.T) {\n${checks.map((check) => `if ${check} { t.Fatal() }\n`).join('')}}\n`;
  const step = [text('inc(1) != 2'), text('err := open(); err != nil', 'err := save(); err != nil')];
  assert.equal(await remarksOn(scene, 'a_test.go', [step]), ['gone']);
});

test('a Go file is read though no line break follows its last type', async (scene) => {
  const text = (call) => `package a\nfunc TestA(t *testing.T) {\nif inc(1) != 2 { t.${call}() }\n}\ntype row struct{}`;
  assert.equal(await remarksOn(scene, 'a_test.go', [[text('Fatal'), text('Log')]]), ['gone']);
});

test('a file as people save it is read like a clean one, or is named', async (scene) => {
  const [
    path,
    {
      'exact to not None': [, before, lazy],
    },
  ] = LAZY_CHANGES[2];
  const forms = [
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => `\ufeff${text}`,
    (text) => `# naïve 😀\n${text.trimEnd()}`,
    (text) => Buffer.from(`# naïve\n${text}`, 'latin1'),
    (text) => Buffer.from(text, 'utf16le'),
    (text) => `${text}def (`,
  ];
  const steps = [...forms.map((form) => [form(before), form(lazy)]), [before, forms[0](before)]];
  assert.equal(await remarksOn(scene, path, steps), [
    'looser',
    'looser',
    'looser',
    'encoding',
    'encoding',
    'syntax',
    '',
  ]);
});

test.run();
