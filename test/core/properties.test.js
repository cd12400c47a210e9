import { spawnSync } from 'node:child_process';
import { posix } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { pathsToWrite } from '../../src/agents/payload.ts';
import { parseReceipt } from '../../src/core/evidence/receipt.ts';
import { Refusal } from '../../src/core/findings.ts';
import { parseJson, parseJsonText } from '../../src/core/input/document.ts';
import { unifiedDiff } from '../../src/core/plan/diff.ts';
import { checkPath } from '../../src/core/plan/paths.ts';
import { splitCommand } from '../../src/core/policy/command.ts';
import { allowedPaths, coveredPaths, matchingAddresses } from '../../src/core/policy/globs.ts';
import { printable, shellWord } from '../../src/core/text.ts';
import { parseEvidenceEdits } from '../../src/facts/evidence/events.ts';
import { parsePrePush, parsePreReceive } from '../../src/git/read/hook-input.ts';
import { parseStatus } from '../../src/git/read/status.ts';
import { parseLogLine } from '../../src/maintenance/log-entry.ts';
import { jsonInReply } from '../../src/model/reply.ts';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 20_261_225, numRuns: 2000 });
const madeOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''));

const pathFault = (path) =>
  checkPath(path, { policy: { contracts: {} }, allows: () => true, allowance: '', kindAt: () => undefined })?.code;

test('no accepted path leaves the repository or enters .git', () => {
  let accepted = 0;
  holds(
    madeOf('/', '/', '.', '..', 'a', 'b', 'é', '\\', '.git', '.GIT', 'git~1', ' ', ':', 'C:', '\0', '\u200c'),
    (path) => {
      if (pathFault(path)) return;
      accepted++;
      assert.is(posix.resolve('/repo', path), `/repo/${path}`);
      assert.not.match(path, /(^|\/)\.git(\/|$)|\\/i);
    },
  );
  assert.ok(accepted > 100);
});

test('each kind of bad path has its code', () => {
  const paths = {
    'path-escape': [
      '/a',
      'c:a',
      'a\\b',
      'a\nb',
      'a/../b',
      '.Git/x',
      'a/.git',
      'GIT~1/x',
      '.git. /x',
      '.git::$DATA/x',
      '.g\u200cit/x',
    ],
    'path-forbidden': ['.gate/x', '.GATE/x', '.gaterc.js'],
    'plan-invalid': ['a//b', './a', 'a/', 'x'.repeat(256), 'a\ud800'],
    undefined: ['a..b', '.github/x', 'a/.gaterc.json', 'app/[id]/(x) 日本.ts'],
  };
  for (const [code, examples] of Object.entries(paths)) {
    for (const path of examples) assert.is(`${pathFault(path)}`, code, path);
  }
});

test('globs mean what they say', () => {
  const allows = allowedPaths(['app/**', 'cfg/[!_]*', '!app/(admin)/**', '!**/*.key']);
  assert.equal(['app/a', 'app/.env', 'app/(admin)/a', 'app/admin/a', 'cfg/a', 'cfg/_a', 'app/a.key'].filter(allows), [
    'app/a',
    'app/admin/a',
    'cfg/a',
  ]);
  assert.equal(['out/.a/b', 'out', 'outer', 'x/a\nb.snap'].filter(coveredPaths(['out/', '**/*.snap'])), [
    'out/.a/b',
    'out',
    'x/a\nb.snap',
  ]);
  assert.equal(['1+X[bot]@example.com', 'robert@example.com'].filter(matchingAddresses(['*[bot]@Example.com'])), [
    '1+X[bot]@example.com',
  ]);
});

test('quoted words come back as they were', () => {
  holds(fc.array(fc.string({ unit: 'grapheme' })), (words) => {
    assert.equal(splitCommand(['run', ...words].map(shellWord).join(' ')).value, ['run', ...words]);
  });
});

test('a command that is accepted splits as sh splits it', () => {
  const commands = fc
    .sample(madeOf('a', ' ', ' ', '"', "'", '\\ ', '\\"', '\\\\', '=', 'é'), { seed: 1, numRuns: 400 })
    .filter((text) => splitCommand(`x ${text}`).value);
  const { stdout } = spawnSync('sh', {
    input: commands.map((text) => `printf '<%s>' x ${text}\necho\n`).join(''),
    encoding: 'utf8',
  });
  assert.ok(commands.length > 100);
  assert.equal(
    commands.map((text) => `<${splitCommand(`x ${text}`).value.join('><')}>`),
    stdout.trimEnd().split('\n'),
  );
  for (const text of ['a|b', 'a;b', 'a > b', 'a $B', 'a `b`', 'A=1 b', '"a', ''])
    assert.ok(splitCommand(text).problem, text);
});

test('parsers give a value, a problem or a refusal, whatever they are fed', () => {
  const id = 'a'.repeat(40);
  const gitLike = madeOf(
    '\0',
    ' ',
    '\n',
    ':',
    '1',
    '?',
    'u',
    '100644',
    id,
    '0'.repeat(40),
    'A',
    '.gate/x/plan.json',
    'refs/heads/x',
  );
  const envelopes = fc.json().map((payload) =>
    JSON.stringify({
      payloadType: 'application/vnd.in-toto+json',
      payload: Buffer.from(payload).toString('base64'),
      signatures: [],
    }),
  );
  const onBytes = (parse) => (text) => parse(Buffer.from(text));
  const parsers = [
    splitCommand,
    parseStatus,
    parseEvidenceEdits,
    parsePrePush,
    parsePreReceive,
    parseLogLine,
    jsonInReply,
    onBytes(parseJson),
    onBytes(parseReceipt),
    (text) => pathsToWrite(parseJsonText(text).value),
  ];
  holds(
    fc.oneof(
      fc.string({ unit: 'binary' }),
      gitLike,
      fc.json(),
      envelopes,
      madeOf('{', '}', '[', ']', '"a"', ':', ',', '1', '\u00a0', '\v', '\u2028', '-', 'e', '"\\u', '\t"'),
    ),
    (text) => {
      for (const parse of parsers) {
        try {
          parse(text);
        } catch (error) {
          assert.instance(error, Refusal, `${error.stack}`);
        }
      }
    },
  );
});

test("pre-push's local ref may hold spaces", () => {
  const [id, none] = ['a'.repeat(64), '0'.repeat(64)];
  assert.equal(parsePrePush(`main@{1 day ago} ${id} refs/heads/x ${none}\n`), [
    { ref: 'refs/heads/x', newId: id, oldId: undefined, source: 'main@{1 day ago}' },
  ]);
});

test('a reply loses one fence or think section, and its content nothing', () => {
  const value = { content: '```json\n</think>\n```' };
  const text = JSON.stringify(value);
  for (const reply of [
    text,
    `\`\`\`json\n${text}\n\`\`\`\n`,
    `<think>{}</think>${text}`,
    `hm</think>\n\`\`\`\n${text}\`\`\``,
  ])
    assert.equal(jsonInReply(reply), value);
  assert.throws(() => jsonInReply(`${text} and more`), /not one JSON value/);
});

test('printable text keeps ordinary text, and shows every control character as an escape', () => {
  const controls = ['\0', '\n', '\r', '\u001b', '\u007f', '\u009b', '\u2028', '\u202e', '\u2066'];
  holds(madeOf('a', ' ', 'é', '\t', ...controls), (text) => {
    const shown = printable(text);
    assert.not.ok(controls.some((control) => shown.includes(control)));
    assert.is(
      shown.replace(/\\u(\w{4})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
      text,
    );
  });
});

test('a rewrite too large to align still shows every line', () => {
  const lines = (mark) => Buffer.from(Array.from({ length: 20_000 }, (_, index) => `${mark}${index}\n`).join(''));
  const diff = unifiedDiff([{ path: 'big', before: lines('a'), after: lines('b') }]);
  assert.equal([diff.match(/^-a/gm).length, diff.match(/^\+b/gm).length], [20_000, 20_000]);
});

test.run();
