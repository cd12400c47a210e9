import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { referencePages } from '../../scripts/reference.js';
import { explain } from '../../src/core/explanation.ts';
import { pageOf } from '../support/docs.js';

test('the reference pages are what the code and the schemas say', () => {
  for (const [file, text] of Object.entries(referencePages()))
    assert.fixture(pageOf(file), text, `run \`npm run docs\`: ${file} is out of date`);
});

test('explain takes a code as a message shows it, and names near ones for a wrong one', () => {
  const { exit, meaning } = explain('[path-escape]').explanation;
  assert.equal([exit, pageOf('docs/reference/codes.md').includes(meaning)], [3, true]);
  assert.throws(
    () => explain('retired'),
    ({ findings: [{ code, hint }] }) => code === 'usage' && hint.includes('test-retired'),
  );
});

test.run();
