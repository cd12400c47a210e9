import { type Finding, finding, type Note, note } from '../../findings.js';
import type { Comparison, Outcomes } from '../../runs/comparison.js';
import type { Tally } from '../../runs/results.js';
import { mustFailFirst, type TestJob } from '../../runs/session.js';
import { retiredTests } from './retired.js';

const MAX_NAMED = 1000;

/** P3 and P4, once every run is in. */
export function proofFindings(job: TestJob, comparison: Comparison): Finding[] {
  return [...targetsTestsHold(job, comparison), ...someTestProves(job, comparison)];
}

/** Under `failFirst`, some test must prove the change. Otherwise the suite would be green whatever the change did. */
function someTestProves(job: TestJob, comparison: Comparison): Finding[] {
  if (!mustFailFirst(job) || provingTests(comparison).length > 0) return [];
  const message = 'no test goes from failing to passing';
  const extended = [...comparison.test.tallies].filter(
    ([id, { failed }]) => !failed && comparison.failFirst?.tallies.get(id)?.failed && !comparison.quarantineOf(id),
  );
  if (extended.length === 0) return [finding('test-already-passes', message)];
  const hint = 'put the new case in a test of its own, or use a contract with "failFirst": false.';
  const state = 'fails without the change, but a test of that name passes on the target';
  return extended.slice(0, 20).map(([test]) => finding('test-already-passes', message, { test, state, hint }));
}

/** A test proves a change if it passes now, failed or was absent without the change, and did not pass in the baseline. */
export function provingTests({ baseline, failFirst, test, quarantineOf }: Comparison): string[] {
  if (!failFirst) return [];
  const [rowsBefore, rowsNow] = [passesByFamily(baseline), passesByFamily(test)];
  // A test whose name is random is absent under this name, though it ran and passed under another.
  const strangers = [...failFirst.tallies].filter(
    ([id, { passed }]) => passed > 0 && !test.tallies.has(id) && !baseline.tallies.has(id),
  );
  const suitesWithStrangers = new Set(strangers.map(([, { test: stranger }]) => stranger.suite));

  const proves = ([id, now]: [string, Tally]) => {
    if (now.failed > 0 || now.passed === 0 || quarantineOf(id)) return false;
    const first = failFirst.tallies.get(id);
    const isNew = now.passed > (baseline.tallies.get(id)?.passed ?? 0);
    // A row that is put among numbered ones takes an old name, and pushes an old row to a new one.
    const hasNewRow = (rowsNow.get(familyOf(id)) ?? 0) > (rowsBefore.get(familyOf(id)) ?? 0);
    if (first?.failed) return isNew || hasNewRow;
    const wasAbsent = (first ? first.passed + first.skipped : 0) < now.passed + now.skipped;
    return wasAbsent && isNew && hasNewRow && !suitesWithStrangers.has(now.test.suite);
  };
  return [...test.tallies]
    .filter(proves)
    .map(([id]) => id)
    .sort();
}

const familyOf = (id: string) => id.replace(/\b\d+\b/g, '#');

function passesByFamily({ tallies }: Outcomes): Map<string, number> {
  const passes = new Map<string, number>();
  for (const [id, { passed }] of tallies) passes.set(familyOf(id), (passes.get(familyOf(id)) ?? 0) + passed);
  return passes;
}

/**
 * Every test that the baseline ran must pass on the new code, as the target wrote it. That stops a change from
 * getting to green by deleting, skipping or rewriting the test that it breaks. Under `"retiring": "review"` a person decides.
 */
function targetsTestsHold({ contract }: TestJob, comparison: Comparison): Finding[] {
  return contract.retiring === 'review' ? [] : retirements(comparison);
}

function retirements(comparison: Comparison): Finding[] {
  return retiredTests(comparison)
    .slice(0, MAX_NAMED)
    .map(({ id, how, message }) => {
      const before = comparison.baseline.tallies.get(id);
      const now = comparison.test.tallies.get(id);
      const onTarget = !before ? '' : before.failed > 0 ? 'fails on the target, ' : 'passes on the target, ';
      const edit =
        comparison.testEdits.length === 0
          ? ''
          : `, and the change ${!now ? 'deletes' : now.passed === 0 ? 'skips' : 'rewrites'} it`;
      const state = `${onTarget}${how} on the new code${edit}`;
      return finding('test-retired', 'this change breaks a test that the target has', {
        test: id,
        state,
        excerpt: message ?? undefined,
      });
    });
}

/** The receipt keeps only the ids of retired tests. Whoever ran them should see why they broke. */
export function proofNotes(comparison: Comparison): Note[] {
  const hint = 'mend the code, unless the old behaviour is meant to go. Then a person must approve.';
  return [...retirements(comparison).map((found) => ({ ...found, hint })), ...incompleteBaseline(comparison)];
}

function incompleteBaseline(comparison: Comparison): Note[] {
  const [gap] = comparison.baseline.gaps;
  const isKnown = gap === undefined || (comparison.oldTests?.gaps.length === 0 && comparison.testEdits.length > 0);
  return isKnown ? [] : [note('baseline-incomplete', `on the target, the tests did not run to their end: ${gap}`)];
}
