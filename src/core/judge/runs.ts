import type { TestFindings } from '../evidence/test-lists.js';
import { type Finding, finding, type Remarks } from '../findings.js';
import type { Run } from '../generated/types.js';
import { type Comparison, compareRuns } from '../runs/comparison.js';
import { runsNeeded } from '../runs/needed.js';
import { countOf, type TestResults } from '../runs/results.js';
import { comparesResults, type ObservedRun, splitEdits, type TestJob, type TestSession } from '../runs/session.js';
import type { Rerun } from './occasions.js';
import { faultsSoFar } from './rules/commands.js';
import { failedTestsOf } from './rules/outcomes.js';
import { proofFindings, proofNotes, provingTests } from './rules/proof.js';
import { removedTests, retiredTests } from './rules/retired.js';
import { allOf } from './verdict.js';

/** What a receipt may say of a session that went as it must. */
export interface PassedRuns {
  /** The tree on which the test and the checks passed. */
  tree: string;
  runs: Run[];
  sandbox: string;
  /** Null unless outcomes were compared with and without the change. */
  tests: TestFindings | null;
}

export interface RunsVerdict extends Remarks {
  /** Null unless every needed run was made, and went as it must. */
  readonly passed: PassedRuns | null;
}

/** Judges what the runner saw. This accepts no change: it gives what a receipt may claim, or what a rerun has shown. */
export function judgeRuns(session: TestSession): RunsVerdict {
  const { job, runs, sandbox, notes } = session;
  const refused = (findings: Finding[]) => ({
    findings: findings.map((found) => ({ ...found, message: job.messagePrefix + found.message })),
    notes,
    passed: null,
  });
  const faults = faultsSoFar(job, runs);
  if (faults.length > 0) return refused(faults);
  const test = runs.find(({ role }) => role === 'test');
  if (!test || runsNeeded(job, runs).length > 0)
    return refused([finding('internal-error', 'a run that the contract asks for was not made')]);

  const comparison = comparesResults(job) ? compareRuns(job, runs) : null;
  const unproven = comparison ? proofFindings(job, comparison) : [];
  if (unproven.length > 0) return refused(unproven);

  const tests = comparison && test.results && testFindingsOf(comparison, test.results);
  const recorded = runs.filter(({ role }) => role !== 'setup').map((run) => recordOf(job, run));
  return {
    findings: [],
    notes: [...notes, ...(comparison ? proofNotes(comparison) : [])],
    passed: { tree: test.tree, runs: recorded, sandbox, tests },
  };
}

export interface RerunOutcome extends Remarks {
  passed: boolean;
  /** What it has shown of the tests, in place of what the receipt says. */
  tests: TestFindings | null;
}

/** A rerun needs no trust in a key. Its failure is a finding, and its pass makes up for a stale receipt. */
export function rerunPasses(sessions: Rerun): RerunOutcome {
  const verdicts = sessions.map(judgeRuns);
  const tests = verdicts.find(({ passed }) => passed?.tests)?.passed?.tests ?? null;
  return { ...allOf(verdicts), tests, passed: verdicts.length > 0 && verdicts.every(({ passed }) => passed) };
}

function testFindingsOf(comparison: Comparison, results: TestResults): TestFindings {
  const retired = retiredTests(comparison).map(({ id }) => id);
  const quarantined = failedTestsOf(results)
    .map(([id]) => id)
    .sort();
  const unguarded = retiredTests({ ...comparison, quarantineOf: () => undefined }).map(({ id }) => id);
  return {
    passed: countOf(results, 'passed'),
    skipped: countOf(results, 'skipped'),
    proving: provingTests(comparison),
    retired,
    removed: removedTests(comparison, retired),
    quarantined,
    quarantine: [...new Set([...quarantined, ...unguarded].flatMap((id) => comparison.quarantineOf(id) ?? []))],
  };
}

function recordOf(job: TestJob, run: ObservedRun): Run {
  const { command, exitCode, timedOut, narrowed, remembered, durationMs, outputSha256 } = run;
  const role = run.role === 'baseline' && splitEdits(job).ofTests.length === 0 ? 'fail-first' : run.role;
  return {
    role,
    command,
    exitCode,
    ...(timedOut && { timedOut }),
    ...(narrowed && { narrowed }),
    ...(remembered && { remembered }),
    durationMs,
    outputSha256,
  };
}
