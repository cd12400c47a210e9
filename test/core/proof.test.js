import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hashOfList, testsClaimOf } from '../../src/core/evidence/test-lists.ts';
import { judgeChange } from '../../src/core/judge/change.ts';
import { judgeRuns } from '../../src/core/judge/runs.ts';
import { runsNeeded } from '../../src/core/runs/needed.ts';
import { patternFinder } from '../../src/core/runs/results.ts';
import { codesOf } from '../support/expect.js';
import { added, mergeOf, observed, runOf, sessionOf, signedBranch, stateOf } from '../support/facts.js';

const STATUS = { '+': 'passed', '-': 'failed', '~': 'skipped' };

/** `a+ b- other:c~ :-` are tests that pass, fail and are skipped, then a file that fails to load. `...` is a crash. */
function resultsOf(text) {
  const tests = text
    .split(' ')
    .filter((word) => word && word !== '...')
    .map((word) => {
      const [, file, name, sign] = /^(?:(\w*):)?(.*)(.)$/.exec(word);
      const suite = `spec/${file || 'x'}`;
      return { suite, file: suite, name: name.replaceAll('_', ' '), status: STATUS[sign], message: null };
    });
  return { tests, gaps: text.includes('...') ? ['it crashed'] : [], canNarrow: true };
}

const CODE = added('lib/b');
const TESTS = { path: 'spec/x', before: stateOf('old'), after: stateOf('new') };

/** Plays a session: each role answers with its next results, and then with its last ones again. */
async function play({ contract, exit, remembered, edits, ...roles }) {
  const settings = {
    contract: { results: 'node', testPaths: ['spec'], ...contract },
    asks: 'receipt',
    edits: edits ?? (roles['old-tests'] === undefined ? [CODE] : [CODE, TESTS]),
  };
  const session = await sessionOf([], settings);
  const { job, runs } = session;
  for (let [next] = runsNeeded(job, runs); next; [next] = runsNeeded(job, runs)) {
    const answers = [roles[next.role]].flat();
    const results = resultsOf(answers[runs.filter(({ role }) => role === next.role).length] ?? answers.at(-1));
    const exitCode =
      (next.role === 'test' ? exit : undefined) ?? Number(results.tests.some(({ status }) => status === 'failed'));
    runs.push(
      observed(next.role, exitCode, {
        results,
        narrowed: Boolean(next.only),
        remembered: remembered && next.mayBeRemembered,
      }),
    );
  }
  const { findings, passed, notes } = judgeRuns(session);
  const short = (id) => id.replace(/^spec\/(x::)?/, '');
  const said = passed
    ? ['proving', 'retired', 'removed', 'quarantined'].flatMap((list) =>
        passed.tests[list].map((id) => `${list} ${short(id)}`),
      )
    : findings.map(({ code, test: id }) => [code, id && short(id)].filter(Boolean).join(' '));
  return {
    said: [...said, ...codesOf(notes)].join(', '),
    roles: runs.map(({ role, narrowed }) => role + (narrowed ? '*' : '')).join(' '),
  };
}

const REFACTOR = { failFirst: false };
const MOVE = {
  contract: { ...REFACTOR, testPaths: [] },
  edits: [{ path: 'spec/old', before: stateOf('old'), after: null }, added('spec/new')],
};
const withTests = (baseline, first, now, old, more) => ({
  baseline,
  'fail-first': first,
  test: now,
  'old-tests': old,
  ...more,
});

const SESSIONS = {
  'a failing test that passes now': [{ baseline: 'a+ b-', test: 'a+ b+' }, 'proving b'],
  'nothing ran': [{ baseline: 'a-', test: '' }, 'no-tests-ran'],
  'every test is skipped': [{ baseline: 'a-', test: 'a~' }, 'no-tests-ran'],
  'the run was cut short': [{ baseline: 'a- b+', test: 'a+ ...' }, 'no-tests-ran'],
  'the only file fails to load': [{ baseline: 'a-', test: ':-' }, 'no-tests-ran, test-failed x'],
  'a failure behind exit 0': [{ baseline: 'a- b+', test: 'a+ b-', exit: 0 }, 'test-failed b'],
  'a failure wins among tests of one id': [{ baseline: 'a-', test: 'a+ a-', exit: 0 }, 'test-failed a'],
  'exit 1 with no failure': [{ baseline: 'a-', test: 'a+', exit: 1, contract: { quarantine: ['*'] } }, 'test-failed'],
  'a quarantined failure': [
    { baseline: 'a- b+', test: 'a+ b-', contract: { quarantine: ['*::b'] } },
    'proving a, quarantined b',
  ],
  'another failure beside it': [
    { baseline: 'a- b+', test: 'a- b-', contract: { quarantine: ['*::b'] } },
    'test-failed a',
  ],
  'a quarantined test is no proof': [
    { baseline: 'a+ b-', test: 'a+ b+', contract: { quarantine: ['*::b'] } },
    'test-already-passes',
  ],
  'nor is one that was skipped': [{ baseline: 'a+ b~', test: 'a+ b+' }, 'test-already-passes'],
  'a new test that fails first': [withTests('a+', 'a+ b-', 'a+ b+', 'a+'), 'proving b'],
  'a new test that passes first': [withTests('a+', 'a+ b+', 'a+ b+', 'a+'), 'test-already-passes'],
  'of a file that fails to load, only the new test': [withTests('a+', ':-', 'a+ b+', 'a+'), 'proving b'],
  'an old test that is extended': [withTests('a+', 'a-', 'a+', 'a+'), 'test-already-passes a'],
  'a new row of a group': [withTests('a+ a+', 'a- a+ a+', 'a+ a+ a+', 'a+ a+'), 'proving a'],
  'a new row that takes an old number': [
    withTests('row_0+', 'row_0- row_1+', 'row_0+ row_1+', 'row_0+'),
    'proving row 0',
  ],
  'a row that is only renumbered': [withTests('row_0+', ':-', 'row_1+', 'row_0+'), 'test-already-passes'],
  'a new test with a random name that passes first': [
    withTests('a+', 'a+ at_qx+', 'a+ at_zy+', 'a+'),
    'test-already-passes',
  ],
  'a test that only a new fixture mends': [
    withTests('y:a-', 'y:a+', 'y:a+', 'y:a-'),
    'test-retired y::a, test-already-passes',
  ],
  'a test that the code now skips': [{ baseline: 'a- b+', test: 'a+ b~' }, 'test-retired b'],
  'a group that shrinks': [{ baseline: 'a- b+ b+', test: 'a+ b+' }, 'test-retired b'],
  'a broken test that is deleted': [withTests('a- b+', 'a-', 'a+', 'a+ b-'), 'test-retired b'],
  'a failing test that is rewritten': [withTests('a- b-', 'a- b+', 'a+ b+', 'a+ b-'), 'test-retired b'],
  'the same, for a person to decide': [
    withTests('a- b+', 'a-', 'a+', 'a+ b-', { contract: { retiring: 'review' } }),
    'proving a, retired b, test-retired',
  ],
  'a quarantined test is never retired': [
    withTests('a- b+', 'a-', 'a+', 'a+ b-', { contract: { quarantine: ['*b'] } }),
    'proving a',
  ],
  'a test that moves with its source file is neither retired nor proof': [
    { baseline: 'old:m.a+ old:m.b+', test: 'new:n.a+ new:n.b+', ...MOVE },
    '',
  ],
  'one that is lost in the move is retired': [
    { baseline: 'old:m.a+ old:m.b+', test: 'new:n.a+ new:n.c+', ...MOVE },
    'test-retired old::m.b',
  ],
  'a renamed test is only removed': [withTests('a- b+', 'a- c+', 'a+ c+', 'a+ b+'), 'proving a, removed b'],
  'a file that the target cannot load yet': [{ baseline: ':-', test: 'a+' }, 'proving a'],
  'such a file may not be replaced': [withTests(':-', 'b-', 'b+', 'a-'), 'test-retired a'],
  'nor left with no test': [{ baseline: ':- y:a+', test: 'y:a+', contract: REFACTOR }, 'test-retired x'],
  'a file that fails to load retires its own tests': [
    withTests('a+ y:b+', 'a+', 'a+ y:b+', ':- y:b+', { contract: REFACTOR }),
    'test-retired a',
  ],
  'tests that a crash cut off get another run': [
    withTests('a+ b+', 'b+', 'b+', ['a- ...', 'b+'], { contract: REFACTOR }),
    'test-retired a',
  ],
  'a crash that tells nothing blames the edited file': [
    withTests('a+ y:b+', 'a+', 'a+ y:b+', '...', { contract: REFACTOR }),
    'test-retired a',
  ],
  'or everything, if no edited file has a test': [
    withTests('y:b+', '', 'y:b+', '...', { contract: REFACTOR }),
    'test-retired y::b',
  ],
  'tests that run on neither code': [withTests('...', 'a-', 'a+', '...'), 'test-retired x'],
  'a target whose tests crash is noted': [{ baseline: 'a- ...', test: 'a+' }, 'proving a, baseline-incomplete'],
  'a name that differs between two baselines is a group': [
    { baseline: ['a- at_17+', 'a- at_29+'], test: 'a+ at_53+' },
    'proving a',
  ],
  'a name that only the change alters is not': [{ baseline: 'a- at_17+', test: 'a+ at_53+' }, 'test-retired at 17'],
  'a remembered baseline alone retires nothing': [
    { baseline: ['a- b+', 'a- b~'], test: 'a+ b~', remembered: true },
    'proving a',
  ],
  'nor does it deny a proof': [{ baseline: ['a+', 'a-'], test: 'a+', remembered: true }, 'proving a'],
};

for (const [name, [session, expected]] of Object.entries(SESSIONS)) {
  test(name, async () => assert.is((await play(session)).said, expected));
}

test('a change runs the whole suite once if it edits no test, and twice if it does', async () => {
  assert.is((await play({ baseline: 'a-', test: 'a+' })).roles, 'baseline test');
  assert.is((await play(withTests('a+', 'b-', 'a+ b+', 'a+'))).roles, 'baseline test old-tests fail-first*');
  assert.is((await play({ baseline: 'a+', test: 'a+ b+', edits: [TESTS], contract: REFACTOR })).roles, 'baseline test');
  assert.is((await play(withTests('a+', 'b-', 'a+ b-', 'a+'))).roles, 'baseline test');
});

const TESTED = { passed: 2, skipped: 0, proving: ['a'], retired: [], removed: [] };
const FORGIVEN = { ...TESTED, quarantined: ['b'], quarantine: ['b'] };
const FAILING = [runOf('fail-first', 1), runOf('test', 1)];

const RECEIPTS = {
  'one that shows the proof': [{ tests: TESTED }],
  'an exit code only': [{}, 'receipt-insufficient'],
  'no test passed': [{ tests: { ...TESTED, passed: 0 } }, 'receipt-insufficient'],
  'no proof': [{ tests: { ...TESTED, proving: [] } }, 'receipt-insufficient'],
  'no baseline': [{ tests: TESTED, runs: [runOf('test', 0)] }, 'receipt-insufficient'],
  "no run of the target's tests, though a test file is edited": [
    { tests: TESTED },
    'receipt-insufficient',
    {},
    { 'spec/new': 'x' },
  ],
  'a retired test': [{ tests: { ...TESTED, retired: ['b'] } }, 'test-retired'],
  'a failure that quarantine lists': [{ tests: FORGIVEN, runs: FAILING }, undefined, { quarantine: ['b'] }],
  'one that it no longer lists': [{ tests: FORGIVEN, runs: FAILING }, 'receipt-insufficient'],
  'a failing exit with no such failure': [
    { tests: TESTED, runs: FAILING },
    'receipt-insufficient',
    { quarantine: ['b'] },
  ],
};

for (const [name, [claimed, code, contract, files]] of Object.entries(RECEIPTS)) {
  test(`${name}`, async () => {
    const facts = await signedBranch({
      contract: { results: 'node', testPaths: ['spec'], ...contract },
      files,
      claim: (claim) => Object.assign(claim, claimed),
    });
    assert.equal(codesOf(judgeChange(facts, mergeOf(facts)).findings), code ? [code] : []);
  });
}

test('a long list is cut, with its count and its hash beside it', () => {
  const proving = Array.from({ length: 5000 }, (_, index) => `${'x'.repeat(200)}${index}`);
  const claim = testsClaimOf({ ...TESTED, proving, quarantined: [], quarantine: [] });
  assert.equal(
    [claim.provingCount, claim.provingSha256, claim.proving],
    [5000, hashOfList(proving), proving.slice(0, claim.proving.length)],
  );
  assert.ok(claim.proving.length > 100 && JSON.stringify(claim).length < 110_000);
});

test('in a quarantine pattern only * is special', () => {
  const find = patternFinder(['a/*::net*', '[x].?', 'ab*ba', `${'*a'.repeat(50)}*b`]);
  assert.equal(
    ['a/b/c::network', 'b/a/::net', '[x].?', 'x.y', 'aba', 'abba', 'a'.repeat(5000)].map((id) => Boolean(find(id))),
    [true, false, true, false, false, true, false],
  );
});

test.run();
