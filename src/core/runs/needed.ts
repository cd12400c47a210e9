import type { PathChange } from '../generated/types.js';
import { faultsSoFar } from '../judge/rules/commands.js';
import { proofFindings, provingTests } from '../judge/rules/proof.js';
import { retiredTests } from '../judge/rules/retired.js';
import { type Comparison, compareRuns, possibleProof, unreported } from './comparison.js';
import type { TestOutcome } from './results.js';
import {
  comparesResults,
  installCommands,
  mustFailFirst,
  type NeededRun,
  type ObservedRun,
  type Role,
  splitEdits,
  type TestJob,
} from './session.js';

/** After a crash, the tests that it cut off get this many more runs to show that they hold. */
const MAX_FOLLOW_UPS = 3;

/** The next run that a job needs, then those that may follow. None once it is complete, or once a run has gone wrong. */
export function runsNeeded(job: TestJob, done: ObservedRun[]): NeededRun[] {
  if (faultsSoFar(job, done).length > 0) return [];
  const { contract, edits } = job;
  const left = (role: Role, commands: string[], applied: PathChange[]): NeededRun[] =>
    commands.slice(runsOf(role, done).length).map((command) => ({ role, command, edits: applied }));
  const ofTests = comparesResults(job)
    ? runsToCompare(job, done)
    : [
        ...left('fail-first', mustFailFirst(job) ? [job.testCommand] : [], splitEdits(job).ofTests),
        ...left('test', [job.testCommand], edits),
      ];
  if (comparesResults(job) && ofTests.length === 0 && proofFindings(job, compareRuns(job, done)).length > 0) return [];
  return [
    ...left('setup', contract.setup, []),
    ...left('install', installCommands(job), edits),
    ...ofTests,
    ...left('check', contract.checks, edits),
  ];
}

/** The runs that will be needed whatever those before them show, unless one fails. They may start early. */
export function runsAhead(job: TestJob, done: ObservedRun[]): NeededRun[] {
  const [next] = runsNeeded(job, done);
  if (!next || next.role === 'setup' || next.role === 'install') return [];
  const { testCommand: command, edits, contract } = job;
  const { ofCode, ofTests } = splitEdits(job);
  const once = (role: Role, applied: PathChange[]) =>
    runsOf(role, done).length === 0 ? [{ role, command, edits: applied }] : [];
  return [
    ...once('test', edits),
    ...(comparesResults(job) && ofCode.length > 0 && ofTests.length > 0 ? once('old-tests', ofCode) : []),
    ...contract.checks
      .slice(runsOf('check', done).length)
      .map((check) => ({ role: 'check' as const, command: check, edits })),
  ];
}

const runsOf = (wanted: Role, done: ObservedRun[]) => done.filter(({ role }) => role === wanted);

function runsToCompare(job: TestJob, done: ObservedRun[]): NeededRun[] {
  const { testCommand: command } = job;
  const baseline: NeededRun = { role: 'baseline', command, edits: [] };
  const next = nextRunToCompare(job, done, baseline);
  // Until the last of them is in, the baseline may have to be taken again.
  return next ? [next, baseline] : [];
}

function nextRunToCompare(job: TestJob, done: ObservedRun[], baseline: NeededRun): NeededRun | undefined {
  const { testCommand: command, edits } = job;
  const { ofCode, ofTests } = splitEdits(job);
  const [firstBaseline, secondBaseline] = runsOf('baseline', done);
  if (!firstBaseline) return { ...baseline, mayBeRemembered: job.asks === 'receipt' };
  if (runsOf('test', done).length === 0) return { role: 'test', command, edits };

  const comparison = compareRuns(job, done);
  if (!comparison.oldTests) return { role: 'old-tests', command, edits: ofCode };
  const cutOff = testsToFollowUp(comparison, runsOf('old-tests', done));
  if (cutOff.length > 0) return { role: 'old-tests', command, edits: ofCode, only: cutOff };
  if (!secondBaseline && idsMayBeUnstable(comparison)) return baseline;

  const only = comparison.failFirst ? [] : possibleProof(comparison);
  if (only.length > 0)
    return { role: 'fail-first', command, edits: ofTests, only, timeoutSeconds: patienceFor(job, done) };
  return !secondBaseline && firstBaseline.remembered && memoryMayMislead(job, comparison) ? baseline : undefined;
}

/** The test of a mended hang hangs without the change. A minute and ten times the whole suite are enough to tell. */
function patienceFor({ contract }: TestJob, done: ObservedRun[]): number {
  const slowestMs = Math.max(...done.map(({ durationMs }) => durationMs));
  return Math.min(contract.timeoutSeconds, 60 + slowestMs / 100);
}

/** The tests that a crash kept from running, for as long as asking for them again gets further. */
function testsToFollowUp(comparison: Comparison, runs: ObservedRun[]): TestOutcome[] {
  const last = runs.at(-1)?.results;
  if (!last?.canNarrow || last.gaps.length === 0 || runs.length > MAX_FOLLOW_UPS) return [];
  const hasCulprit = last.tests.some(({ status }) => status === 'failed');
  return hasCulprit ? unreported(comparison).map(([, { test }]) => test) : [];
}

/** The same test files gave other ids than in the baseline. A second baseline shows whether the change is the cause. */
function idsMayBeUnstable(comparison: Comparison): boolean {
  const { baseline, oldTests } = comparison;
  const vanished = unreported(comparison).some(([id, { passed }]) => passed > 0 && !oldTests?.tallies.has(id));
  return (
    vanished && [...(oldTests?.tallies ?? [])].some(([id, { test }]) => test.name !== '' && !baseline.tallies.has(id))
  );
}

/** Nothing is held against a change on the word of an old run alone, unless a test has just been seen to break. */
function memoryMayMislead(job: TestJob, comparison: Comparison): boolean {
  if (mustFailFirst(job) && provingTests(comparison).length === 0) return true;
  return retiredTests(comparison).some(
    ({ how }) => how === 'is gone' || how === 'is skipped' || comparison.oldTests === comparison.baseline,
  );
}
