import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkPlan } from '../../src/core/plan/plan.ts';
import { codesOf } from '../support/expect.js';
import { baseWith, policyWith } from '../support/facts.js';
import { BROKEN, MENDED, plan, planAlsoWriting, TEST } from '../support/sample.js';

const replacing = (...replace) => plan({ path: 'lib/add.sh', replace });
const [deleting, writing] = [(path) => ({ path, delete: true }), (path) => ({ path, content: 'x' })];
const open = (...paths) => plan(...paths.map((path) => ({ path })));

const PLANS = {
  'a path that climbs out': [planAlsoWriting('lib/../../x'), 'path-escape'],
  'a path outside the contract': [planAlsoWriting('NOTES.txt'), 'path-forbidden'],
  'a dot name under a wildcard': [planAlsoWriting('lib/.env'), 'path-forbidden'],
  'an excluded path': [planAlsoWriting('lib/gen/x'), 'path-forbidden', { paths: ['lib/**', '!lib/gen'] }],
  'the policy, though paths names it': [planAlsoWriting('.gaterc.yml'), 'path-forbidden', { paths: ['lib/**', '.*'] }],
  'another test command': [{ ...plan(), test_command: `${TEST} ` }, 'test-forbidden'],
  'an unknown key': [{ ...plan(), extra: 1 }, 'plan-invalid'],
  'a short goal': [{ ...plan(), goal: 'Add' }, 'plan-invalid'],
  'too many files': [planAlsoWriting('lib/b'), 'plan-invalid', { maxFiles: 1 }],
  'too much text': [plan(), 'plan-invalid', { maxContentLength: MENDED.length - 1 }],
  'just enough text': [plan(), undefined, { maxContentLength: MENDED.length }],
  'empty content': [planAlsoWriting('lib/b', ''), 'plan-invalid'],
  'a twin but for case': [planAlsoWriting('lib/ADD.sh'), 'plan-invalid'],
  'a folder where a file is': [planAlsoWriting('spec/add.sh/x'), 'plan-invalid'],
  'a form that is not allowed': [plan(), 'plan-invalid', { edits: ['replace'] }],
  'open and written entries together': [plan(...plan().files, { path: 'lib/b' }), 'plan-invalid'],
  'a deletion of nothing': [plan(deleting('lib/b')), 'plan-invalid'],
  'text to replace that is not there': [replacing({ old: 'nowhere', new: '' }), 'plan-invalid'],
  'text to replace that is there twice': [replacing({ old: 'd', new: '' }), 'plan-invalid'],
  'a frozen file': [planAlsoWriting('spec/add.sh'), 'frozen-file', { frozen: ['spec'] }],
  'no change': [plan({ path: 'lib/add.sh', content: BROKEN }), 'empty-change'],
  'a file that becomes a folder': [plan(deleting('lib/add.sh'), writing('lib/add.sh/x'))],
  'the same, open': [open('lib/add.sh/x', 'lib/add.sh')],
  'a file that is written, and becomes a folder': [planAlsoWriting('lib/add.sh/x'), 'plan-invalid'],
  'a new file that is a folder too': [open('lib/b', 'lib/b/x'), 'plan-invalid'],
  'a folder that becomes a file': [plan(writing('lib/old'), deleting('lib/old/a'), deleting('lib/old/b'))],
  'a folder that is not emptied first': [plan(writing('lib/old'), deleting('lib/old/a')), 'plan-invalid'],
  'a folder that is deleted by name': [
    plan(deleting('lib/old'), deleting('lib/old/a'), deleting('lib/old/b')),
    'plan-invalid',
  ],
};

for (const [name, [value, code, contract]] of Object.entries(PLANS)) {
  test(name, async () => {
    const policy = await policyWith(contract);
    const base = baseWith({ 'lib/old/a': 'a', 'lib/old/b': 'b' });
    const { findings } = checkPlan(
      { value },
      { policy, contractName: 'default', contract: policy.contracts.default, teamSchema: null, base },
    );
    assert.equal(codesOf(findings), code ? [code] : []);
  });
}

test.run();
