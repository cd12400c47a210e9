import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { commitMessage } from '../../src/core/policy/commit-message.ts';
import { parsePolicy } from '../../src/core/policy/policy.ts';

const BASE = { paths: ['lib/**'], tests: ['make test'] };
const parse = (contracts, more) =>
  parsePolicy('.gaterc.json', Buffer.from(JSON.stringify({ version: 1, signers: [], contracts, ...more })));

test('a contract takes the keys that it does not set, through any number of others', async () => {
  const { value } = await parse({
    third: { extends: 'second', maxFiles: 3, frozen: [] },
    second: { extends: 'first', failFirst: false, frozen: ['spec'] },
    first: { ...BASE, maxFiles: 10, amendable: true },
  });
  const { paths, failFirst, maxFiles, frozen, amendable } = value.contracts.third;
  assert.equal([paths, failFirst, maxFiles, frozen, amendable], [['lib/**'], false, 3, [], true]);
  assert.is(value.contracts.first.failFirst, true);
});

for (const [fault, contracts, more] of [
  ['contracts.b extends "a", which makes a cycle', { a: { extends: 'b' }, b: { ...BASE, extends: 'a' } }],
  ['contracts.a extends "a", which makes a cycle', { a: { ...BASE, extends: 'a' } }],
  ['extends "constructor", which is no contract', { a: { extends: 'constructor' } }],
  ['extends', { a: { extends: 1 } }],
  ['tests', { a: { extends: 'b' }, b: { paths: ['lib/**'] } }],
  ['startContract is "b"', { a: BASE }, { startContract: 'b' }],
  ['contracts.a.cwd has the path', { a: { ...BASE, cwd: '../up' } }],
  ['contracts.a.cwd has the path', { a: { ...BASE, cwd: '/' } }],
  ['contracts.a.install.run has the command', { a: { ...BASE, install: { files: ['a'], run: ['a && b'] } } }],
  ['prefix', { a: BASE }, { commits: { prefix: 'a\nb' } }],
]) {
  test(`an invalid policy names its fault: ${fault}`, async () => {
    assert.match((await parse(contracts, more)).problem ?? 'it is valid', fault);
  });
}

test('a composed message follows the prefix and the sign-off', () => {
  const styled = (subject, style) => commitMessage(subject, style, 'A <a@example.com>');
  assert.is(styled('Add it.\nNow', {}), 'Add it. Now\n');
  assert.is(styled('API takes a URL.', { prefix: 'chore: ' }), 'chore: api takes a URL\n');
  assert.is(styled('Add', { signOff: true }), 'Add\n\nSigned-off-by: A <a@example.com>\n');
  assert.is(styled('x'.repeat(300), { prefix: 'chore: ' }).trim().length, 100);
});

test.run();
