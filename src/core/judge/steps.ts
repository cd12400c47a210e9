import type { Finding, Note } from '../findings.js';
import type { PathChange } from '../generated/types.js';
import { type Comparison, compareTrees } from '../runs/compare/compare.js';
import { addedTestFinder, editedTestFinder } from '../runs/compare/edited-tests.js';
import { flakyOnTarget, knownFailuresIn } from '../runs/compare/known-failures.js';
import { withRetries } from '../runs/compare/retries.js';
import {
  comparesResults,
  installCommands,
  mustFailFirst,
  type References,
  splitForRuns,
  type TestJob,
} from '../runs/job.js';
import { isFailure, quarantineFinder, type TestOutcome, testIdOf } from '../runs/results.js';
import { type ObservedRun, type Role, type RunRequest, type Steps, testRun } from '../runs/run.js';
import { commandFaults, testFileIsInPlace } from './rules/commands.js';
import { testsPass } from './rules/outcomes.js';
import { proofFindings, proofNotes } from './rules/proof.js';
import { strengthNote, strengthOf } from './rules/strength.js';

type Ending = { findings: Finding[]; notes?: Note[] } | Passed;

interface Passed {
  test: ObservedRun;
  comparison: Comparison | null;
  known: Set<string>;
  /** The tentative checks that fail on the base too. */
  dropped: string[];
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
  const flaky = baseline ? yield* flakyOnTarget(job, baseline, failedBefore) : [];
  for (const id of flaky) failedBefore.delete(id);
  const isExcused = (outcome: TestOutcome) =>
    failedBefore.has(testIdOf(outcome)) || isQuarantined(outcome) !== undefined;
  const [isEdited, isAdded] = [editedTestFinder(job), addedTestFinder(first, baseline)];
  const isFinal = (outcome: TestOutcome) => isEdited(outcome) || isAdded(outcome);
  const test = yield* withRetries(job, own, first, { isExcused, isFinal });
  const known = test === first ? failedBefore : knownFailuresIn(job, test, baseline);
  for (const id of flaky) known.delete(id);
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
