import type { TestFindings } from '../evidence/test-lists.js';
import { type Finding, finding, type Note, type Remarks } from '../findings.js';
import type { ChangeClaim, PathChange, Run, StrengthClaim } from '../generated/types.js';
import { type Comparison, compareTrees } from '../runs/compare/compare.js';
import { knownFailuresIn } from '../runs/compare/known-failures.js';
import { editedTestFinder, withRetries } from '../runs/compare/retries.js';
import {
  comparesResults,
  installCommands,
  mustFailFirst,
  type References,
  splitForRuns,
  type TestJob,
} from '../runs/job.js';
import { countsOf, failedTestsOf, isFailure, quarantineFinder, type TestOutcome, testIdOf } from '../runs/results.js';
import {
  type ObservedRun,
  plainExitCode,
  type Role,
  type RunRequest,
  replay,
  type Steps,
  testRun,
} from '../runs/run.js';
import { commandFaults, testFileIsInPlace } from './rules/commands.js';
import { testsPass } from './rules/outcomes.js';
import { proofFindings, proofNotes } from './rules/proof.js';
import { strengthNote, strengthOf } from './rules/strength.js';
import { allShards } from './shards.js';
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

type Ending = { findings: Finding[]; notes?: Note[] } | Passed;

interface Passed {
  test: ObservedRun;
  comparison: Comparison | null;
  known: Set<string>;
  /** The tentative checks that fail on the base too. */
  dropped: string[];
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

/** The runs of a job, up to the first that goes wrong. The scheduler makes them, and the judge replays them. */
export function* stepsOf(job: TestJob, references: References): Steps<Ending> {
  const misplaced = testFileIsInPlace(job);
  if (misplaced.length > 0) return { findings: misplaced };
  const steps = allSteps(job, references);
  let step = steps.next();
  while (!step.done) {
    const run = yield step.value;
    // One run can serve two roles, and answers to the rules of each.
    const findings = step.value.mayFail ? [] : commandFaults(job, { ...run, role: step.value.role });
    if (findings.length > 0) return { findings };
    step = steps.next(run);
  }
  return step.value;
}

function* allSteps(job: TestJob, references: References): Steps<Ending> {
  const { settings, edits } = job;
  const split = splitForRuns(job);
  const compares = comparesResults(job);
  const checks = commandRuns('check', settings.checks, edits);
  const own = testRun(job, 'test', edits);
  const oldTests = compares && split.code.length > 0 ? [testRun(job, 'old-tests', split.code)] : [];
  const tentative = commandRuns('check', job.tentativeChecks ?? [], edits).map((check) => ({
    ...check,
    mayFail: true,
  }));
  const ahead = [own, ...oldTests, ...checks, ...tentative];
  const mayStayRed = settings.results !== undefined && settings.knownFailures === 'note';
  const isLast = (request: RunRequest) =>
    settings.probeSeconds === 0 &&
    tentative.length === 0 &&
    request === (checks.at(-1) ?? (compares || mayStayRed || settings.retries > 0 ? null : own));

  for (const request of commandRuns('setup', settings.setup, [])) yield request;
  for (const request of commandRuns('install', installCommands(settings, edits), edits)) yield request;
  let baseline = compares ? yield testRun(job, 'baseline', [], { mayBeRemembered: job.mayRemember, ahead }) : null;
  if (!compares && mustFailFirst(job)) yield testRun(job, 'fail-first', split.tests, { ahead });
  const first = yield { ...own, ahead, isLast: isLast(own) };
  // A failure that is only remembered may have had another cause.
  if (mayStayRed && first.tests.some(isFailure) && baseline?.remembered !== false)
    baseline = yield testRun(job, 'baseline', [], { attempt: baseline ? 2 : 1 });
  const [isQuarantined, failedBefore] = [quarantineFinder(settings.quarantine), knownFailuresIn(job, first, baseline)];
  const isExcused = (outcome: TestOutcome) =>
    failedBefore.has(testIdOf(outcome)) || isQuarantined(outcome) !== undefined;
  const test = yield* withRetries(job, own, first, { isExcused, isFinal: editedTestFinder(job) });
  const known = test === first ? failedBefore : knownFailuresIn(job, test, baseline);
  const failures = settings.results ? testsPass(job, test, baseline, known) : [];
  if (failures.length > 0) return { findings: failures };
  const comparison = compares && baseline ? yield* compareTrees(job, references, baseline, test, known) : null;
  const unproven = comparison ? proofFindings(job, comparison) : [];
  if (unproven.length > 0) return { findings: unproven, notes: strengthOf(job, comparison)?.remarks.map(strengthNote) };
  for (const request of checks) yield { ...request, isLast: isLast(request) };
  const dropped: string[] = [];
  for (const request of tentative) {
    const faults = commandFaults(job, { ...(yield request), leftovers: [] });
    if (faults.length === 0) continue;
    if (commandFaults(job, { ...(yield { ...request, edits: [] }), leftovers: [] }).length === 0)
      return { findings: faults, notes: comparison ? proofNotes(comparison) : [] };
    dropped.push(request.command);
  }
  return { test, comparison, known, dropped };
}

/** A command that is listed twice runs twice. */
function commandRuns(role: Role, commands: string[], edits: PathChange[]): RunRequest[] {
  return commands.map((command, index) => {
    const attempt = commands.slice(0, index + 1).filter((other) => other === command).length;
    return { role, command, edits, selection: null, attempt };
  });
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
