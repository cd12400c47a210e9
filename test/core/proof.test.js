import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hashOfList, testsClaimOf } from '../../src/core/evidence/test-lists.ts';
import { judgeChange } from '../../src/core/judge/change.ts';
import { judgeRuns } from '../../src/core/judge/runs.ts';
import { patternFinder } from '../../src/core/runs/results.ts';
import { codesOf } from '../support/expect.js';
import { added, jobOf, mergeOf, observed, play, runOf, signedBranch, stateOf } from '../support/facts.js';

const STATUS = { '+': 'passed', '-': 'failed', '~': 'skipped', '!': 'unloadable', '?': 'expected-failure' };
const ENDINGS = {
  '...': { ending: 'incomplete', reason: 'it crashed', isMiscounted: false },
  miscounted: { ending: 'incomplete', reason: 'it counts otherwise', isMiscounted: true },
  hangs: { ending: 'timed-out' },
  missing: { ending: 'not-started', reason: 'it was not found' },
};

/**
 * `a+ b- other:c~ d? :!` are tests that pass, fail, are skipped and fail as expected, then a file that fails to load.
 * `a[row]#2+` has a row and its number, a name with a dot is an inline test, and `@spec/x` is a build error there.
 */
function resultsOf(text) {
  const words = text.split(' ').filter(Boolean);
  const tests = words
    .filter((word) => !ENDINGS[word] && word[0] !== '@')
    .map((word) => {
      const [, file, name, row, position, sign] = /^(?:([\w/]*):)?(.*?)(\[.*\])?(#\d)?(.)$/.exec(word);
      const suite = file?.includes('/') ? file : `spec/${file || 'x'}`;
      const test = { suite, file: suite, name: name.replaceAll('_', ' '), row, position, isInline: name.includes('.') };
      return { ...test, status: STATUS[sign], message: null };
    });
  const buildErrors = words.flatMap((word) => (word[0] === '@' ? word.slice(1) : []));
  return { tests, buildErrors, outcome: ENDINGS[words.at(-1)] ?? { ending: 'complete' } };
}

const CODE = added('lib/b');
const edited = (path) => ({ path, before: stateOf('old'), after: stateOf('new') });
const TESTS = edited('spec/x');

/** Plays a session: each role answers with its next results, and then with its last ones again. */
async function judged({ contract, exit, remembered, edits, references, canNarrow = true, ...roles }) {
  const job = await jobOf({
    contract: { results: 'node', testPaths: ['spec'], ...contract },
    compares: true,
    edits: edits ?? (roles['old-tests'] === undefined ? [CODE] : [CODE, TESTS]),
  });
  const answer = ({ role, selection, mayBeRemembered }, runs) => {
    const answers = [roles[role] ?? roles.test].flat();
    const results = resultsOf(answers[runs.filter((run) => run.role === role).length] ?? answers.at(-1));
    const hasFailure = results.tests.some(({ status }) => status === 'failed' || status === 'unloadable');
    return observed(role, role === 'test' ? (exit ?? 0) : 0, {
      ...results,
      runnerExits: hasFailure ? [{ code: 1, hasFailure }] : [],
      canNarrow,
      narrowed: Boolean(selection),
      remembered: Boolean(remembered && mayBeRemembered),
    });
  };
  const session = play(job, answer, new Map(references));
  const { findings, passed, notes } = judgeRuns(session);
  const short = (id) => id.replace(/^spec\/(x::)?/, '');
  const said = passed
    ? ['proving', 'unloadable', 'retired', 'removed', 'quarantined', 'alreadyFailing', 'collected'].flatMap((list) =>
        passed.tests[list].map((id) => `${list} ${short(id)}`),
      )
    : findings.map(({ code, test: id }) => [code, id && short(id)].filter(Boolean).join(' '));
  return {
    said: [...said, ...codesOf(notes)].join(', '),
    states: findings.map(({ state }) => state),
    roles: [...session.runs.values()].map(({ role, narrowed }) => role + (narrowed ? '*' : '')).join(' '),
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

const KNOWN = { ...REFACTOR, knownFailures: 'note' };
const RETRYING = { ...KNOWN, retries: 2 };

const SESSIONS = {
  'a failing test that passes now': [{ baseline: 'a+ b-', test: 'a+ b+' }, 'proving b'],
  'nothing ran': [{ baseline: 'a-', test: '' }, 'no-tests-ran'],
  'every test is skipped': [{ baseline: 'a-', test: 'a~' }, 'no-tests-ran'],
  'the run was cut short': [{ baseline: 'a- b+', test: 'a+ ...' }, 'no-tests-ran'],
  'the only file fails to load': [{ baseline: 'a-', test: ':!' }, 'no-tests-ran, test-failed x'],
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
  'of a file that fails to load, only the new test': [withTests('a+', ':!', 'a+ b+', 'a+'), 'proving b, unloadable b'],
  'an old test that is extended': [withTests('a+', 'a-', 'a+', 'a+'), 'proving a'],
  'a new row of a group': [withTests('a+ a+', 'a- a+ a+', 'a+ a+ a+', 'a+ a+'), 'proving a'],
  'a new row that takes an old number': [
    withTests('row_0+', 'row_0- row_1+', 'row_0+ row_1+', 'row_0+'),
    'proving row 0',
  ],
  'a row that is only renumbered': [withTests('row_0+', ':!', 'row_1+', 'row_0+'), 'test-already-passes'],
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
  'a file that the target cannot load yet': [{ baseline: ':!', test: 'a+' }, 'proving a, unloadable a'],
  'such a file may not be replaced': [withTests(':!', 'b-', 'b+', 'a-'), 'test-retired a'],
  'nor left with no test': [{ baseline: ':! y:a+', test: 'y:a+', contract: REFACTOR }, 'test-retired x'],
  'a file that fails to load retires its own tests': [
    withTests('a+ y:b+', 'a+', 'a+ y:b+', ':! y:b+', { contract: REFACTOR }),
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
  'tests that run on neither code': [withTests('...', 'a-', 'a+', '...'), 'test-retired (the test command)'],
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
  'a remembered failure proves nothing': [
    { baseline: ['a-', 'a+'], test: 'a+', remembered: true },
    'test-already-passes',
  ],
  'a remembered skip hides no test that the change breaks': [
    withTests(['a+ b~', 'a+ b+'], 'a+', 'a+', 'a+ b-', { contract: REFACTOR, remembered: true }),
    'test-retired b',
  ],
  'nor one that the new code skips': [
    { baseline: ['a+ b~', 'a+ b+'], test: 'a+ b~', contract: REFACTOR, remembered: true },
    'test-retired b',
  ],
  'nor does a remembered absence': [
    { baseline: ['a+', 'a+ b+'], test: 'a+ b~', contract: REFACTOR, remembered: true },
    'test-retired b',
  ],
  'or make an old test look new': [
    withTests(['a+', 'a+ b+'], ':!', 'a+ b+', 'a+ b+', { remembered: true }),
    'test-already-passes',
  ],
  'a test that no run without the change mentions is no proof': [
    withTests('a+', 'a+', 'a+ b+', 'a+'),
    'test-already-passes',
  ],
  'nor is one that a crash cut off': [withTests('a+', '...', 'a+ b+', 'a+'), 'test-already-passes'],
  'nor one that the old code merely does not generate': [{ baseline: 'a+', test: 'a+ b+' }, 'test-already-passes'],
  'one that narrowing leaves out is looked for in the whole run': [
    withTests('y:a+', ['', 'y:a+ b-'], 'y:a+ b+', 'y:a+'),
    'proving b',
  ],
  'failing alone is not failing': [
    withTests('y:a+', ['b-', 'y:a+ b+'], 'y:a+ b+', 'y:a+', { 'test-alone': 'b-' }),
    'test-already-passes',
  ],
  'unless the whole run fails it too': [
    withTests('y:a+', ['b-', 'y:a+ b-'], 'y:a+ b+', 'y:a+', { 'test-alone': 'b-' }),
    'proving b',
  ],
  'a test that gains a row from a data file': [
    withTests('a+', 'a-', 'a+', 'a+', { edits: [CODE, edited('spec/data')] }),
    'proving a',
  ],
  'a build error stands for the file that it names': [
    withTests('a+ y:a+', '@spec/x ...', 'a+ b+ y:a+ y:b+', 'a+ y:a+', { edits: [CODE, TESTS, edited('spec/y')] }),
    'proving b, unloadable b',
  ],
  'a test is not known to be new after a crash on the target': [
    withTests('...', ':!', 'a+', 'a+'),
    'test-already-passes',
  ],
  'a mended expected failure is proof': [withTests('a+ b?', 'a+ b-', 'a+ b+', 'a+ b-'), 'proving b'],
  'also where the code marks it': [{ baseline: 'a+ b?', test: 'a+ b+' }, 'proving b'],
  'a test that turns into one is retired': [{ baseline: 'a- b+', test: 'a+ b?' }, 'test-retired b'],
  'a hang that names no test proves no more than its file': [withTests('a+', 'hangs', 'a+ b+', 'a+'), 'proving x'],
  'a mended failure outside any test does too': [{ baseline: 'a+ :-', test: 'a+' }, 'proving x'],
  'but not where it is a known failure, and goes on': [
    { baseline: 'a+ :-', test: 'a+ :-', contract: { knownFailures: 'note' } },
    'test-already-passes',
  ],
  'a known failure fails in every attempt on the target': [
    { baseline: 'a+ b-', test: 'a+ b-', contract: RETRYING },
    'alreadyFailing b',
  ],
  'one that fails there by chance excuses no break': [
    { baseline: ['a+ b-', 'b+', 'a+ b+'], test: 'a+ b-', contract: RETRYING },
    'test-failed b',
  ],
  'but passing alone does not show that': [
    { baseline: ['a+ b-', 'b+', 'a+ b-', 'b+', 'a+ b-'], test: 'a+ b-', contract: RETRYING },
    'alreadyFailing b',
  ],
  'a known failure may not move to another row': [
    { baseline: 'a+ b#1+ b#2-', test: 'a+ b#1- b#2+', contract: KNOWN },
    'test-failed b',
  ],
  'but a new row may shift it': [
    { baseline: 'a+ b#1+ b#2-', test: 'a+ b#1+ b#2+ b#3-', contract: KNOWN },
    'alreadyFailing b',
  ],
  'a known failure does not excuse a row that is lost': [
    { baseline: 'a+ y:b+ y:b-', test: 'a+ y:b+ y:b-', 'old-tests': 'a+ y:b~ y:b-', contract: KNOWN },
    'test-retired y::b',
  ],
  'nor a crash of the old tests': [
    { baseline: 'a+ y:b-', test: 'a+ y:b-', 'old-tests': 'a+ y:b- ...', contract: KNOWN },
    'test-retired (the test command)',
  ],
  'a random name is known beside it, though the baseline was remembered': [
    { baseline: ['b- at_11+', 'b- at_17+', 'b- at_29+'], test: 'b- at_53+', contract: KNOWN, remembered: true },
    'alreadyFailing b',
  ],
  'a row that data adds gets no second chance': [
    { baseline: 'a#1+', test: ['a#1+ a#2-', 'a#1+ a#2+'], contract: RETRYING },
    'test-failed a',
  ],
  'a test with a random name gets one': [
    { baseline: ['a+ at_17+', 'a+ at_29+'], test: ['a+ at_53-', 'a+ at_53+'], contract: RETRYING },
    '',
  ],
  'a test that is flaky among the old tests is no proof': [
    withTests('a+ b-', 'a+ b-', 'a+ b+', ['a+ b-', 'a+ b+'], { contract: { retries: 2 } }),
    'test-already-passes',
  ],
  'a retired test is no proof': [withTests('a+', 'a-', 'a+', 'a-'), 'test-retired a, test-already-passes'],
  'a failure outside any test retires its file': [
    withTests('a+', 'a+', 'a+', 'a+ :-', { contract: REFACTOR }),
    'test-retired x',
  ],
  'results that disagree with the summary retire the command': [
    withTests('a+', 'a+', 'a+', 'a+ q- miscounted', { contract: { ...REFACTOR, quarantine: ['*q'] } }),
    'test-retired (the test command)',
  ],
  'a row that starts makes up for none that stops': [
    { baseline: 'a- b[m]+ b[km]~', test: 'a+ b[m]~ b[km]+' },
    'test-retired b[m]',
  ],
  'nor does a numbered one': [{ baseline: 'a- b#1+ b#2~', test: 'a+ b#1~ b#2+' }, 'test-retired b'],
  'but numbers may shift': [{ baseline: 'a- b#1+ b#2~', test: 'a+ b#1+ b#2+ b#3~' }, 'proving a'],
  'rows with random names are a group': [
    { baseline: ['a- b[1]+ b[2]+', 'a- b[1]+ b[7]+'], test: 'a+ b[8]+ b[9]+' },
    'proving a',
  ],
  "quarantine covers a test's rows": [
    { baseline: 'a- b[m]+', test: 'a+ b[m]-', contract: { quarantine: ['spec/x::b'] } },
    'proving a, quarantined b[m]',
  ],
  'it does not forgive the rest of the script': [
    { baseline: 'a- b+', test: 'a+ b-', exit: 2, contract: { quarantine: ['*::b'] } },
    'test-failed',
  ],
  'a file that the runner collects is a test file': [
    withTests('lib/t:a+', '', 'lib/t:a+', 'lib/t:a-', { edits: [CODE, edited('lib/t')], contract: REFACTOR }),
    'test-retired lib/t::a',
  ],
  'and the receipt says so': [
    withTests('lib/t:a+', 'lib/t:a-', 'lib/t:a+', 'lib/t:a+', { edits: [CODE, edited('lib/t')] }),
    'proving lib/t::a, collected lib/t',
  ],
  'code that the runner collects too is still tested as code': [
    withTests('lib/t:+ a+', '', 'lib/t:+', 'lib/t:+ a-', { edits: [edited('lib/t'), TESTS], contract: REFACTOR }),
    'test-retired a',
  ],
  'old tests that cannot start without a new file get it': [
    withTests('a+', 'y:b-', 'a+ y:b+', ['...', 'a+ y:b-'], { edits: [CODE, added('spec/y'), TESTS] }),
    'proving y::b',
  ],
  'one that fails to load gets it only if the code names it': [
    withTests('a+', '', 'a+', [':!', 'a+'], { edits: [CODE, added('spec/y'), TESTS], contract: REFACTOR }),
    'test-retired a',
  ],
  'as here': [
    withTests('a+', 'a+', 'a+', [':!', 'a+'], {
      edits: [CODE, added('spec/y'), TESTS],
      references: [['spec/y', ['lib/b']]],
      contract: REFACTOR,
    }),
    '',
  ],
  'a new inline test is never retired': [withTests('a+', 'a+', 'a+ m.b+', 'a+ m.b-', { contract: REFACTOR }), ''],
  'a target whose tests cannot start decides nothing': [{ baseline: 'missing', test: 'a+' }, 'command-not-found'],
  'nor does it deny a proof': [{ baseline: ['a+', 'a-'], test: 'a+', remembered: true }, 'proving a'],
};

for (const [name, [session, expected]] of Object.entries(SESSIONS)) {
  test(name, async () => assert.is((await judged(session)).said, expected));
}

test('a change runs the whole suite once if it edits no test, and twice if it does', async () => {
  const rolesOf = async (session) => (await judged(session)).roles;
  assert.is(await rolesOf({ baseline: 'a-', test: 'a+' }), 'baseline test');
  assert.is(
    await rolesOf(withTests('y:a+', 'b-', 'y:a+ b+', 'y:a+')),
    'baseline test old-tests fail-first* test-alone*',
  );
  assert.is(await rolesOf({ baseline: 'a+', test: 'a+ b+', edits: [TESTS], contract: REFACTOR }), 'baseline test');
  assert.is(await rolesOf(withTests('a+', 'b-', 'a+ b-', 'a+')), 'baseline test');
});

test('a remembered baseline spares its run, but for the tests that it skipped', async () => {
  const rolesOf = async (session) => (await judged({ ...session, remembered: true })).roles;
  assert.is(
    await rolesOf(withTests('y:a+', ':!', 'y:a+ b+', 'y:a+')),
    'baseline test old-tests fail-first* test-alone*',
  );
  assert.is(await rolesOf({ baseline: 'a+ b~', test: 'a+ b~', contract: REFACTOR }), 'baseline test baseline*');
});

test('a message says what the change did to a test only if it touched that file', async () => {
  const { states } = await judged(withTests('a+ y:b+', 'c+', 'c+ y:b~', 'a- y:b~', { contract: REFACTOR }));
  assert.equal(states, [
    'passes on the target, fails on the new code, and the change deletes it',
    'passes on the target, is skipped on the new code',
  ]);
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
  const claim = testsClaimOf({
    ...TESTED,
    proving,
    unloadable: [],
    quarantined: [],
    alreadyFailing: [],
    flaky: [],
    quarantine: [],
    collected: [],
  });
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
