import { type Finding, finding, type Note, note } from '../../findings.js';
import type { Comparison } from '../../runs/compare/compare.js';
import type { RetiredTest } from '../../runs/compare/retired.js';
import { isInFiles, pathsOf } from '../../runs/compare/seen.js';
import { mustFailFirst, type TestJob } from '../../runs/job.js';
import { WHOLE_COMMAND } from '../../runs/results.js';
import { whyUnfinished } from '../../runs/run.js';

const MAX_NAMED = 1000;

const BECAME: Record<RetiredTest['how'], string> = {
  failed: 'fails',
  unloadable: 'fails to load',
  skipped: 'is skipped',
  gone: 'is gone',
  'not-reached': 'is not reached',
};

/** What the rules on proof need to know. A rerun takes it from its own runs, and otherwise it is the receipt's word. */
interface Evidence {
  hasProof: boolean;
  retired: Finding[];
}

export const retirement = (test: string, more?: { state: string; excerpt?: string }) =>
  finding('test-retired', 'this change breaks a test that the target has', { test, ...more });

/**
 * Every test that the baseline ran must pass on the new code, as the target wrote it. That stops a change from getting
 * to green by deleting, skipping or rewriting the test that it breaks. Under `"retiring": "review"` a person decides.
 * Under `failFirst`, some test must also prove the change. Otherwise the suite would be green whatever the change did.
 */
export function proofRules(
  { retiring, failFirst }: { retiring: 'refuse' | 'review'; failFirst: boolean },
  { hasProof, retired }: Evidence,
  noProof: Finding,
): Finding[] {
  return [...(retiring === 'review' ? [] : retired), ...(failFirst && !hasProof ? [noProof] : [])];
}

export function proofFindings(job: TestJob, comparison: Comparison): Finding[] {
  const { proofs, unfinished } = comparison;
  const noProof = finding('test-already-passes', 'no test was seen to go from failing to passing', {
    detail: unfinished && `Without the change, the tests did not run to their end: ${unfinished}.`,
  });
  const evidence = { hasProof: proofs.length > 0, retired: retirements(comparison) };
  return proofRules({ retiring: job.settings.retiring, failFirst: mustFailFirst(job) }, evidence, noProof);
}

function retirements({ retired, baseline, test: own, split }: Comparison): Finding[] {
  const isEdited = isInFiles(pathsOf(split.tests));
  return retired.slice(0, MAX_NAMED).map(({ id, test, how, message }) => {
    const [before, now] = [baseline.tallies.get(id), own.tallies.get(id)];
    const onTarget = !before ? '' : before.failed > 0 ? 'fails on the target, ' : 'passes on the target, ';
    const verb = test.name === '' ? 'edits' : !now ? 'deletes' : now.passed === 0 ? 'skips' : 'rewrites';
    const became = id === WHOLE_COMMAND && how === 'not-reached' ? 'does not run to its end' : BECAME[how];
    const state = `${onTarget}${became} on the new code${isEdited(test) ? `, and the change ${verb} it` : ''}`;
    return retirement(id, { state, excerpt: message ?? undefined });
  });
}

/** The receipt keeps only the ids of retired tests. Whoever ran them should see why they broke. */
export function proofNotes(comparison: Comparison): Note[] {
  const hint = 'mend the code, unless the old behaviour is meant to go. That is for a person to judge.';
  const unfinished = whyUnfinished(comparison.baseline.outcome);
  return [
    ...retirements(comparison).map((found) => ({ ...found, hint })),
    ...(unfinished
      ? [note('baseline-incomplete', `on the target, the tests did not run to their end: ${unfinished}`)]
      : []),
  ];
}
