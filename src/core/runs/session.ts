import type { Note } from '../findings.js';
import type { PathChange, Run } from '../generated/types.js';
import type { WorkingFile } from '../objects/file-state.js';
import { coveredPaths } from '../policy/globs.js';
import type { Contract } from '../policy/policy.js';
import type { TestOutcome, TestResults } from './results.js';

export type Role = 'setup' | 'install' | 'baseline' | 'fail-first' | 'test' | 'old-tests' | 'check' | 'probe';

/** What is to be tested. */
export interface TestJob {
  contract: Contract;
  testCommand: string;
  baseCommit: string;
  /** From the base to the tree under test, without the evidence. */
  edits: PathChange[];
  /**
   * `receipt` is all that the contract asks of a change. `rerun` is as much of that as CI can hold a change to.
   * `passing` only asks whether the test and the checks pass.
   */
  asks: 'receipt' | 'rerun' | 'passing';
  /** Says in each message which tree was tested, where that is not the branch's own. */
  messagePrefix: string;
}

/** One command, on the base with some of the job's edits. */
export interface NeededRun {
  role: Role;
  command: string;
  edits: PathChange[];
  /** The tests that matter. A runner that can will run only these. */
  only?: TestOutcome[];
  /** An earlier run of the same tree may stand in for this one. */
  mayBeRemembered?: boolean;
  /** In place of the contract's. */
  timeoutSeconds?: number;
}

/** What the runner saw. It says nothing of what that means. */
export interface ObservedRun {
  role: Role;
  command: string;
  tree: string;
  /** Why the program could not be started. */
  startError: string | null;
  exitCode: number;
  timedOut: boolean;
  durationMs: number;
  outputSha256: string;
  /** The last lines of its output. */
  tail: string;
  /** How the checkout differed from the tree afterwards. */
  leftovers: WorkingFile[];
  /** Null unless the contract reads results, and this is a run of the test command. */
  results: TestResults | null;
  narrowed: boolean;
  remembered: boolean;
}

export interface TestSession {
  job: TestJob;
  runs: ObservedRun[];
  /** As a receipt names it. */
  sandbox: string;
  /** What the runner has to say of the environment. */
  notes: readonly Note[];
}

export const runPassed = ({ exitCode, timedOut }: Pick<Run, 'exitCode' | 'timedOut'>) => exitCode === 0 && !timedOut;

/** Whether each test's outcome is compared with and without the change. */
export const comparesResults = ({ asks, contract }: TestJob) => asks !== 'passing' && contract.results !== undefined;

/** By exit code alone, a rerun can't tell: on a target that is red for any reason, every change fails first. */
export const mustFailFirst = (job: TestJob) =>
  job.contract.failFirst && (job.asks === 'receipt' || comparesResults(job));

/** The commands that install a change's own dependencies. None unless it touches one of the manifests. */
export function installCommands({ contract: { install }, edits }: Pick<TestJob, 'contract' | 'edits'>): string[] {
  return install && edits.map(({ path }) => path).some(coveredPaths(install.files)) ? install.run : [];
}

/** A job's edits of test files, and the others. */
export function splitEdits({ contract, edits }: Pick<TestJob, 'contract' | 'edits'>) {
  const isTest = coveredPaths(contract.testPaths);
  return { ofTests: edits.filter(({ path }) => isTest(path)), ofCode: edits.filter(({ path }) => !isTest(path)) };
}
