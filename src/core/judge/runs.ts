import { finding, type Remarks } from '../findings.js';
import type { Run } from '../generated/types.js';
import { runsNeeded } from '../runs/needed.js';
import type { ObservedRun, TestSession } from '../runs/session.js';
import type { Rerun } from './occasions.js';
import { faultsSoFar } from './rules/commands.js';
import { allOf } from './verdict.js';

/** What a receipt may say of a session that went as it must. */
export interface PassedRuns {
  /** The tree on which the test and the checks passed. */
  tree: string;
  runs: Run[];
  sandbox: string;
}

export interface RunsVerdict extends Remarks {
  /** Null unless every needed run was made, and went as it must. */
  readonly passed: PassedRuns | null;
}

/** Judges what the runner saw. This accepts no change: it gives what a receipt may claim, or what a rerun has shown. */
export function judgeRuns(session: TestSession): RunsVerdict {
  const { job, runs, sandbox, notes } = session;
  const findings = faultsSoFar(job, runs).map((found) => ({ ...found, message: job.messagePrefix + found.message }));
  const test = runs.find(({ role }) => role === 'test');
  if (findings.length > 0) return { findings, notes, passed: null };
  if (!test || runsNeeded(job, runs).length > 0) {
    return {
      findings: [finding('internal-error', 'a run that the contract asks for was not made')],
      notes,
      passed: null,
    };
  }
  return { findings, notes, passed: { tree: test.tree, runs: runs.filter(isRecorded).map(recordOf), sandbox } };
}

export interface RerunOutcome extends Remarks {
  passed: boolean;
}

/** A rerun needs no trust in a key. Its failure is a finding, and its pass makes up for a stale receipt. */
export function rerunPasses(sessions: Rerun): RerunOutcome {
  const verdicts = sessions.map(judgeRuns);
  return { ...allOf(verdicts), passed: verdicts.length > 0 && verdicts.every(({ passed }) => passed) };
}

const isRecorded = ({ role }: ObservedRun) => role !== 'setup';

function recordOf({ role, command, exitCode, timedOut, durationMs, outputSha256 }: ObservedRun): Run {
  return { role, command, exitCode, ...(timedOut && { timedOut }), durationMs, outputSha256 };
}
