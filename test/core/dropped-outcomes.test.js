// Random suites and changes whose truth is known, played to the judge with outcomes lost on the way.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { judgeRuns } from '../../src/core/judge/runs.ts';
import { codesOf } from '../support/expect.js';
import { jobOf, observed, play, stateOf } from '../support/facts.js';

const status = fc.constantFrom('passed', 'passed', 'passed', 'passed', 'failed', 'skipped');
/** One version of a test: what it does on the old code and on the new. Null where it is not written. */
const version = (onNew = status) => fc.option(fc.record({ old: status, new: onNew }), { freq: 5 });
const mostlyPasses = fc.constantFrom(...Array(12).fill('passed'), 'failed', 'skipped');

const testCase = fc.record({
  before: version(mostlyPasses),
  after: version(mostlyPasses),
  isKept: fc.boolean(),
  needsOthers: fc.integer({ min: 0, max: 7 }).map((n) => n === 0),
});
const testFile = fc.record({
  edit: fc.constantFrom('none', 'changed', 'changed', 'added', 'deleted'),
  /** The change's version of it imports something new. */
  needsNewCode: fc.integer({ min: 0, max: 3 }).map((n) => n === 0),
  tests: fc.array(testCase, { minLength: 1, maxLength: 3 }),
});
const worlds = fc.record({
  files: fc.array(testFile, { minLength: 1, maxLength: 3 }),
  failFirst: fc.boolean(),
  canNarrow: fc.boolean(),
});

/** Every test of a world, as the target and as the change have it. */
const testsOf = ({ files }) =>
  files.flatMap(({ edit, needsNewCode, tests }, index) =>
    tests.map(({ before, after, isKept, needsOthers }, number) => {
      const isSame = edit === 'none' || (edit === 'changed' && isKept);
      return {
        suite: `spec/${'abc'[index]}`,
        name: 'xyz'[number],
        before: edit === 'added' ? null : before,
        after: edit === 'deleted' ? null : isSame ? before : after,
        needsNewCode: needsNewCode && edit !== 'none',
        needsOthers,
      };
    }),
  );

/** The verdict by the rules' own words, with nothing run. */
function isAcceptable(world) {
  const tests = testsOf(world);
  const now = tests.flatMap(({ after }) => after?.new ?? []);
  const isRetired = ({ before }) => before && before.old !== 'skipped' && before.new !== 'passed';
  const proves = ({ before, after, needsNewCode }) =>
    after?.new === 'passed' && (needsNewCode ? before?.old !== 'passed' : after.old === 'failed');
  return (
    now.includes('passed') &&
    !now.includes('failed') &&
    !tests.some(isRetired) &&
    (!world.failFirst || tests.some(proves))
  );
}

function outcomesOf(world, { edits, selection }) {
  const has = (path) => edits.some((edit) => edit.path === path);
  const code = has('lib/a') ? 'new' : 'old';
  const isAlone = Boolean(selection) && world.canNarrow;
  const outcomes = testsOf(world).flatMap(({ suite, name, before, after, needsNewCode, needsOthers }) => {
    const written = has(suite) ? after : before;
    if (!written || (isAlone && !selection.some((test) => test.suite === suite && test.name === name))) return [];
    const test = { suite, file: suite, name, message: null };
    if (has(suite) && needsNewCode && code === 'old') return { ...test, name: '', status: 'unloadable' };
    return { ...test, status: isAlone && needsOthers && written[code] === 'passed' ? 'failed' : written[code] };
  });
  return [...new Map(outcomes.map((test) => [`${test.suite} ${test.name}`, test])).values()];
}

const JOBS = { true: await jobFor(true), false: await jobFor(false) };

function jobFor(failFirst) {
  return jobOf({ contract: { results: 'node', testPaths: ['spec'], failFirst }, compares: true });
}

/** `spoil` may take outcomes out of each run. */
function verdictOn(world, spoil = (run) => run) {
  const edits = world.files.flatMap(({ edit }, index) => {
    const [before, after] = [edit === 'added' ? null : stateOf('old'), edit === 'deleted' ? null : stateOf('new')];
    return edit === 'none' ? [] : { path: `spec/${'abc'[index]}`, before, after };
  });
  const job = {
    ...JOBS[world.failFirst],
    edits: [{ path: 'lib/a', before: stateOf('old'), after: stateOf('new') }, ...edits],
  };
  return judgeRuns(
    play(job, (request) => {
      const tests = outcomesOf(world, request);
      const hasFailure = tests.some((outcome) => outcome.status === 'failed' || outcome.status === 'unloadable');
      const runnerExits = hasFailure ? [{ code: 1, hasFailure }] : [];
      return spoil(observed(request.role, 0, { tests, runnerExits, canNarrow: world.canNarrow }));
    }),
  );
}

const SETTINGS = { seed: 20_261_229, numRuns: 3000 };

test('with every outcome seen, the verdict is the true one', () => {
  const verdicts = { true: 0, false: 0 };
  const isTrue = (world) => {
    verdicts[isAcceptable(world)]++;
    return Boolean(verdictOn(world).passed) === isAcceptable(world);
  };
  fc.assert(fc.property(worlds, isTrue), SETTINGS);
  assert.ok(Math.min(verdicts.true, verdicts.false) > 500, JSON.stringify(verdicts));
});

test('no dropped outcome turns a refusal into a pass', () => {
  let spoilt = 0;
  const property = fc.property(worlds, fc.infiniteStream(fc.integer({ min: 0, max: 5 })), (world, dice) => {
    const lostFromBaseline = new Set();
    const spoil = (run) => {
      const lost = run.tests.filter(() => dice.next().value === 0);
      if (lost.length === 0) return run;
      spoilt++;
      // A reader notices a loss by the runner's summary. It may miss one, but nothing else says what the target has.
      const isNoticed = run.role === 'baseline' || dice.next().value < 3;
      const hidesFailure = lost.some((outcome) => outcome.status === 'failed');
      if (run.role === 'baseline') for (const { suite, name } of lost) lostFromBaseline.add(`${suite} ${name}`);
      const isCaught = isNoticed || hidesFailure;
      const outcome = isCaught
        ? { ending: 'incomplete', reason: 'it was cut short', isMiscounted: hidesFailure }
        : run.outcome;
      return { ...run, tests: run.tests.filter((test) => !lost.includes(test)), outcome };
    };
    const { passed, notes } = verdictOn(world, spoil);
    if (!passed || isAcceptable(world)) return;
    // That the target ran a test which the new code skips, only the baseline can show. Then the verdict says so.
    const isUnknown = ({ suite, name, before }) =>
      before?.new === 'skipped' && lostFromBaseline.has(`${suite} ${name}`);
    assert.ok(testsOf(world).some(isUnknown));
    assert.ok(codesOf(notes).includes('baseline-incomplete'));
  });
  fc.assert(property, SETTINGS);
  assert.ok(spoilt > 1500);
});

test.run();
