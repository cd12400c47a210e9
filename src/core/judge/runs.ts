import type { TestFindings } from '../evidence/test-lists.js';
import { finding, type Note, type Remarks } from '../findings.js';
import type { ChangeClaim, Run, StrengthClaim } from '../generated/types.js';
import type { Comparison } from '../runs/compare/compare.js';
import type { References, TestJob } from '../runs/job.js';
import { countsOf, failedTestsOf, quarantineFinder } from '../runs/results.js';
import { type ObservedRun, plainExitCode, replay } from '../runs/run.js';
import { proofNotes } from './rules/proof.js';
import { strengthOf } from './rules/strength.js';
import { allShards } from './shards.js';
import { stepsOf } from './steps.js';
import { allOf } from './verdict.js';

export type Probe = Pick<ChangeClaim, 'probe' | 'unprobed'>;

/** All that was seen of one job. */
export interface TestSession {
  job: TestJob;
  references: References;
  /** By their identity, in the order in which they were needed. */
  runs: Map<string, ObservedRun>;
  probe: Probe;
  sandbox: string;
  /** What the runner has to say of the environment. */
  notes: readonly Note[];
  /** Where the job was shared out: every shard's session, in place of runs of its own. */
  shards?: TestSession[];
}

/** What may be claimed of a session that went as it must. */
export interface PassedRuns extends Probe {
  /** The tree on which the test and the checks passed. */
  tree: string;
  runs: Run[];
  sandbox: string;
  /** Null unless outcomes were compared with and without the change. */
  tests: TestFindings | null;
  strength?: StrengthClaim;
  /** Only a shard may have no test that passed. */
  anyPassed?: boolean;
}

export interface RunsVerdict extends Remarks {
  /** Null unless every needed run was made, and went as it must. */
  readonly passed: PassedRuns | null;
}

/** Judges what the runner saw. This accepts no change: it gives what a receipt may claim, or what a rerun has shown. */
export function judgeRuns(session: TestSession): RunsVerdict {
  const { shards } = session;
  return shards ? allShards(session.job, shards.map(judgeOne)) : judgeOne(session);
}

function judgeOne({ job, references, runs, probe, sandbox, notes }: TestSession): RunsVerdict {
  const ending = replay(stepsOf(job, references), runs) ?? {
    findings: [finding('internal-error', 'a run that the contract asks for was not made')],
  };
  if ('findings' in ending) {
    const findings = ending.findings.map((found) => ({ ...found, message: job.messagePrefix + found.message }));
    return { findings, notes: [...notes, ...(ending.notes ?? [])], passed: null };
  }
  const { test, comparison, known, dropped } = ending;
  const recorded = [...runs.values()]
    .filter(({ role, command }) => role !== 'setup' && !(role === 'check' && dropped.includes(command)))
    .map((run) => recordOf(run, comparison));
  const tests = comparison && testFindingsOf(job, test, comparison, known);
  return {
    findings: [],
    notes: [...notes, ...(comparison ? proofNotes(comparison) : [])],
    passed: {
      tree: test.treeId,
      runs: recorded,
      sandbox,
      tests,
      strength: strengthOf(job, comparison) ?? undefined,
      ...probe,
      ...(job.shard && { anyPassed: countsOf(test.tests).passed > 0 }),
    },
  };
}

export interface RerunOutcome extends Remarks {
  passed: boolean;
  /** What it has shown, in place of what the receipt says. */
  shown: PassedRuns | null;
}

/** A rerun needs no trust in a key. Its failure is a finding, and its pass makes up for a stale receipt. */
export function rerunPasses(sessions: TestSession[]): RerunOutcome {
  const verdicts = sessions.map(judgeRuns);
  const shown = (verdicts.find(({ passed }) => passed?.tests) ?? verdicts[0])?.passed ?? null;
  return { ...allOf(verdicts), shown, passed: verdicts.length > 0 && verdicts.every(({ passed }) => passed) };
}

function testFindingsOf(
  { settings }: TestJob,
  test: ObservedRun,
  comparison: Comparison,
  known: Set<string>,
): TestFindings {
  const { proofs, retired, removed, collected, excuses, flaky } = comparison;
  const { passed, skipped } = countsOf(test.tests);
  const failed = failedTestsOf(test.tests).filter(([id]) => !known.has(id));
  const idsOf = (tests: { id: string }[]) => tests.map(({ id }) => id).sort();
  const quarantineOf = quarantineFinder(settings.quarantine);
  return {
    passed,
    skipped,
    proving: idsOf(proofs),
    unloadable: idsOf(proofs.filter(({ how }) => how === 'unloadable')),
    retired: idsOf(retired),
    removed,
    quarantined: failed.map(([id]) => id).sort(),
    quarantine: [...new Set([...failed.flatMap(([, tally]) => quarantineOf(tally.test) ?? []), ...excuses])],
    flaky: flaky.toSorted(),
    alreadyFailing: [...known].sort(),
    collected,
  };
}

/** The baseline of a change that edits no test file is its run without the change too. */
function recordOf(run: ObservedRun, comparison: Comparison | null): Run {
  const { command, narrowed, remembered, durationMs, outputSha256 } = run;
  return {
    role: run.role === 'baseline' && comparison?.split.tests.length === 0 ? 'fail-first' : run.role,
    command,
    exitCode: plainExitCode(run),
    ...(run.outcome.ending === 'timed-out' && { timedOut: true }),
    ...(narrowed && { narrowed }),
    ...(remembered && { remembered }),
    durationMs,
    outputSha256,
  };
}
