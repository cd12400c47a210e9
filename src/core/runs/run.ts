import type { PathChange } from '../generated/types.js';
import type { WorkingFile } from '../objects/file-state.js';
import type { TestJob } from './job.js';
import { groupIdOf, isFailure, type TestOutcome } from './results.js';

/** What a run is for. `test-alone` repeats a narrowed `fail-first` on the new code, and `stubbed` runs
 * new tests on code whose functions do nothing. */
export type Role =
  'setup' | 'install' | 'baseline' | 'test' | 'old-tests' | 'fail-first' | 'test-alone' | 'stubbed' | 'check' | 'probe';

/** Two runs with the same identity are one run, whatever each was wanted for. */
export interface RunIdentity {
  /** The tree, as the edits that make it of the job's base. */
  edits: PathChange[];
  command: string;
  /** The tests that matter, or null for all. A runner that can will run only these, or only their files. */
  selection: TestOutcome[] | null;
  /** From 1. */
  attempt: number;
  /** From 1, for the repeats that `retries` allows. */
  retry?: number;
}

export interface RunRequest extends RunIdentity {
  role: Role;
  /** An earlier run of the same tree may stand in for this one. */
  mayBeRemembered?: boolean;
  /** Whoever asks for it decides what its failure means. */
  mayFail?: boolean;
  /** One failure tells all that is wanted. */
  stopsAtFailure?: boolean;
  /** In place of the job's. */
  timeoutSeconds?: number;
  /** No run follows this one, so its checkout need not be put back. */
  isLast?: boolean;
  /** Runs that are likely to be asked for later. They may start now. */
  ahead?: RunRequest[];
}

export const runsTests = (role: Role) => role !== 'setup' && role !== 'install' && role !== 'check';

export function keyOf({ role, edits, command, selection, attempt, retry = 0 }: RunRequest): string {
  const tree = edits.map(({ path, after }) => `${path} ${after}`).sort();
  const tests = selection && [...new Set(selection.map(groupIdOf))].sort();
  // The same words as a check or as setup are another command: no results are read, and the sandbox differs.
  return JSON.stringify([tree, runsTests(role) ? command : [role, command], tests, attempt, retry]);
}

export const testRun = (
  { command }: TestJob,
  role: Role,
  edits: PathChange[],
  more?: Partial<RunRequest>,
): RunRequest => ({
  role,
  edits,
  command,
  selection: null,
  attempt: 1,
  ...more,
});

/** How a run ended. Only a complete one has mentioned every test that it had. */
export type RunOutcome =
  | { ending: 'complete' }
  /** `isMiscounted`: what was read disagrees with the runner's own summary or exit code. */
  | { ending: 'incomplete'; reason: string; isMiscounted: boolean }
  | { ending: 'timed-out' }
  | { ending: 'not-started'; reason: string };

/** How one of a script's test runners ended. */
export interface RunnerExit {
  code: number;
  /** It reported a failure, which explains that code. */
  hasFailure: boolean;
}

/** What was seen of a run. It says nothing of what that means. */
export interface ObservedRun {
  role: Role;
  command: string;
  treeId: string;
  outcome: RunOutcome;
  /** The script's own. It is 0 if nothing failed but the runners in `runnerExits`. */
  exitCode: number;
  /** The runners that failed, where their exit code could be kept apart from the script's. */
  runnerExits: RunnerExit[];
  /** None unless results are read. */
  tests: TestOutcome[];
  /** The change's files that a compiler or a loader complained of, in a run that failed before its tests did. */
  buildErrors: string[];
  /** Whether this runner can be asked for some tests only. */
  canNarrow: boolean;
  narrowed: boolean;
  remembered: boolean;
  durationMs: number;
  outputSha256: string;
  /** The last lines of its output. */
  tail: string;
  /** How the checkout differed from the tree afterwards. */
  leftovers: WorkingFile[];
}

/** Asks for runs one at a time, and gives what they show. It is pure: the same runs always lead to the same answer. */
export type Steps<T> = Generator<RunRequest, T, ObservedRun>;

/** Takes the steps again, with runs that have been made. Undefined if one of them was not. */
export function replay<T>(steps: Steps<T>, runs: Map<string, ObservedRun>): T | undefined {
  let step = steps.next();
  while (!step.done) {
    const run = runs.get(keyOf(step.value));
    if (!run) return undefined;
    step = steps.next(run);
  }
  return step.value;
}

/** What the command would have ended with, had gate held no exit code back. */
export const plainExitCode = ({ exitCode, runnerExits }: ObservedRun) => runnerExits[0]?.code ?? exitCode;

/** An exit code that no failed test explains: a later step of the script, say, or a coverage threshold. */
export function unexplainedExitCode({ exitCode, runnerExits, tests }: ObservedRun): number {
  const hasFailure = tests.some(isFailure);
  return runnerExits.find((runner) => !(runner.hasFailure && hasFailure))?.code ?? exitCode;
}

/** Why tests may be missing from a run. Undefined if it is complete. */
export function whyUnfinished(outcome: RunOutcome): string | undefined {
  if (outcome.ending === 'complete') return undefined;
  return outcome.ending === 'timed-out' ? 'it ran out of time' : outcome.reason;
}
