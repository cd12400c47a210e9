import { basename } from 'node:path';
import type { PathChange, ProbedHunk } from '../core/generated/types.js';
import type { Probe } from '../core/judge/runs.js';
import { modeOf } from '../core/objects/file-state.js';
import { allowedPaths } from '../core/policy/globs.js';
import type { Comparison } from '../core/runs/compare/compare.js';
import { isInFiles, pathsOf } from '../core/runs/compare/seen.js';
import { isDocument, showsNeed } from '../core/runs/hunks.js';
import type { TestJob } from '../core/runs/job.js';
import { isFailure, type TestOutcome, testIdOf } from '../core/runs/results.js';
import { type ObservedRun, type RunRequest, testRun } from '../core/runs/run.js';
import { mutantsOf, type PlacedMutant } from '../core/strength/reading.js';
import { withReplacements } from '../core/strength/source.js';
import { shorten } from '../core/text.js';
import type { Repository } from '../git/repository.js';
import { storeBlob } from '../git/write/commits.js';
import type { TestEnvironment } from '../runner/test-environment.js';
import { schedule } from './scheduler.js';

const MAX_MUTANTS = 500;

interface Trial extends PlacedMutant {
  /** `missed`: by the likeliest tests. `covered`: its whole function has survived, so it needs no run. */
  state?: 'caught' | 'missed' | 'survived' | 'unbuilt' | 'covered';
}

export interface Probing {
  repository: Repository;
  environment: TestEnvironment;
  job: TestJob;
  test: ObservedRun;
  comparison: Comparison;
  /** Whether a test may fail anyway. */
  isExcused(test: TestOutcome): boolean;
  deadline: number;
}

type Runs<T = void> = AsyncGenerator<RunRequest, T, ObservedRun>;

/** Tries each mutant on the likeliest tests, and then those that are left on all tests. It decides nothing. */
export async function tryMutants(probing: Probing): Promise<Probe> {
  const { repository, environment, job, test, isExcused, deadline } = probing;
  const isAllowed = allowedPaths(job.settings.paths);
  // A review path is left out: a person reads that anyway.
  const all: Trial[] = mutantsOf(job.reading?.files.filter(({ path }) => isAllowed(path) && !isDocument(path)) ?? []);
  const trials = leastMentionedFirst(probing, all.slice(0, MAX_MUTANTS));
  const secondsLeft = () => (deadline - Date.now()) / 1000;
  const requestFor = async (
    group: Trial[],
    selection: TestOutcome[] | null,
    yardstick: ObservedRun,
  ): Promise<RunRequest> =>
    testRun(job, 'probe', await editsWith(repository, job, group), {
      selection,
      stopsAtFailure: group.length > 0 && !test.tests.some(isFailure),
      timeoutSeconds: Math.min(patienceFor(yardstick), job.settings.timeoutSeconds),
    });
  const stateAfter = (run: ObservedRun, mustPass: TestOutcome[], [{ file }]: [Trial, ...Trial[]]) => {
    if (!showsNeed(run, mustPass, isExcused)) return undefined;
    const hasFailed = run.tests.some((outcome) => outcome.name !== '' && isFailure(outcome) && !isExcused(outcome));
    const wasNotRun = file.after?.isCompiled
      ? run.buildErrors.length > 0 || run.tests.some(({ status }) => status === 'unloadable')
      : !run.tests.some(isFailure);
    return !hasFailed && run.outcome.ending !== 'timed-out' && (wasNotRun || run.tests.length === 0)
      ? 'unbuilt'
      : 'caught';
  };

  async function* tryEach(some: Trial[], selection: TestOutcome[] | null, yardstick: ObservedRun): Runs {
    const requests = new Map<Trial, RunRequest>();
    for (const [at, trial] of some.entries()) {
      // Keep the time for one run of all the tests.
      const isLate =
        secondsLeft() < (test.durationMs + 2 * yardstick.durationMs) / 1000 && secondsLeft() > test.durationMs / 1000;
      if (selection && isLate && some.some(({ state }) => state === 'missed')) return;
      for (const next of some.slice(at, at + environment.runsAtOnce))
        if (!requests.has(next)) requests.set(next, await requestFor([next], selection, yardstick));
      const ahead = some.slice(at + 1, at + environment.runsAtOnce).flatMap((next) => requests.get(next) ?? []);
      const run = yield { ...(requests.get(trial) as RunRequest), ahead };
      trial.state = stateAfter(run, selection ?? test.tests, [trial]) ?? (selection ? 'missed' : 'survived');
    }
  }

  /** One run of all the tests can show that several empty functions survive. Two smaller faults could cancel each other. */
  async function* confirm(group: Trial[]): Runs {
    const [first, ...others] = group;
    if (!first || secondsLeft() < test.durationMs / 1000) return;
    const state = stateAfter(yield await requestFor(group, null, test), test.tests, [first]);
    if (state === undefined || others.length === 0) {
      for (const trial of group) trial.state = state ?? 'survived';
      return;
    }
    yield* confirm(group.slice(0, group.length >> 1));
    yield* confirm(group.slice(group.length >> 1));
  }

  async function* steps(): Runs {
    let [selection, yardstick] = [likeliestTests(probing, trials), test];
    if (selection) {
      // Tests that fail alone anyway would catch everything.
      yardstick = yield await requestFor([], selection, test);
      if (showsNeed(yardstick, selection, isExcused)) [selection, yardstick] = [null, test];
    }
    for (const isWhole of [true, false]) {
      const untested = new Set(trials.flatMap(({ state, owner }) => (state === 'survived' ? (owner ?? []) : [])));
      for (const trial of trials) if (!trial.state && trial.owner && untested.has(trial.owner)) trial.state = 'covered';
      const round = trials.filter((trial) => trial.isWhole === isWhole && !trial.state);
      yield* tryEach(round, selection, yardstick);
      const missed = round.filter(({ state }) => state === 'missed');
      if (isWhole) yield* confirm(missed);
      else if (secondsLeft() > test.durationMs / 1000) yield* tryEach(missed, null, test);
    }
  }
  if (trials.length > 0) await scheduleUntil(probing, steps());

  const probe = trials.flatMap((trial): ProbedHunk | [] => {
    const { file, state, isWhole, owner, line } = trial;
    if (state !== 'caught' && state !== 'survived' && state !== 'missed') return [];
    const place = { path: file.path, line: isWhole ? (owner?.line ?? line) : line, needed: state === 'caught' };
    return {
      ...place,
      mutant: state === 'caught' ? {} : { ...diffOf(trial), ...(state === 'missed' && { narrowed: true }) },
    };
  });
  const unprobed = all.filter(({ state }) => !state).length;
  return { probe, ...(unprobed > 0 && { unprobed }) };
}

/** A run that takes this much longer than the real one has hung. */
export const patienceFor = ({ durationMs }: ObservedRun) => 5 + (3 * durationMs) / 1000;

/** What is left when the time is up, or when a run can't be made, counts as not tried. */
export async function scheduleUntil(
  { repository: { request }, environment, deadline }: Probing,
  steps: Runs,
): Promise<void> {
  const timeUp = AbortSignal.timeout(Math.max(0, deadline - Date.now()));
  await schedule(environment, steps, timeUp).catch((error) => {
    request.signal.throwIfAborted();
    if (!timeUp.aborted) request.listener.failed(error);
  });
}

/** A function that little else names is the likeliest to be untested. */
function leastMentionedFirst({ job, test }: Probing, trials: Trial[]): Trial[] {
  const counts = new Map(trials.map(({ owner }) => [owner?.name, 0]));
  const texts = [
    ...(job.reading?.files.map(({ after }) => after?.text ?? '') ?? []),
    ...test.tests.map(({ name }) => name),
  ];
  for (const text of texts) {
    for (const word of text.match(/[\w$]+/g) ?? [])
      if (counts.has(word)) counts.set(word, Number(counts.get(word)) + 1);
  }
  return trials.toSorted((a, b) => Number(counts.get(a.owner?.name)) - Number(counts.get(b.owner?.name)));
}

const stemOf = (path: string) =>
  basename(path)
    .replace(/\..*/, '')
    .replace(/^_+|^tests?_|_?tests?$/gi, '')
    .toLowerCase();

/** The proving tests, the edited ones, and those in a file that is named after a mutated one. Null for all. */
function likeliestTests(
  { test, comparison: { proofs, split }, isExcused }: Probing,
  trials: Trial[],
): TestOutcome[] | null {
  const [proving, isEdited] = [new Set(proofs.map(({ id }) => id)), isInFiles(pathsOf(split.tests))];
  const stems = new Set(trials.map(({ file }) => stemOf(file.path)));
  const passing = test.tests.filter((outcome) => outcome.status === 'passed' && !isExcused(outcome));
  const likely = passing.filter(
    (outcome) => proving.has(testIdOf(outcome)) || isEdited(outcome) || stems.has(stemOf(outcome.file ?? '')),
  );
  return test.canNarrow && likely.length > 0 && 2 * likely.length <= passing.length ? likely : null;
}

async function editsWith(repository: Repository, { edits }: TestJob, group: Trial[]): Promise<PathChange[]> {
  return Promise.all(
    edits.map(async (edit) => {
      const own = group.filter(({ file }) => file.path === edit.path);
      const text = own[0]?.file.after?.text;
      if (text === undefined) return edit;
      return {
        ...edit,
        after: `${modeOf(edit.after ?? '')} ${await storeBlob(repository, Buffer.from(withReplacements(text, own)))}`,
      };
    }),
  );
}

/** A stub is written to get past compilers, so it is shown in words. */
function diffOf({ file, start, end, text, isWhole, owner }: Trial): { before: string; after: string } {
  const source = file.after?.text ?? '';
  const from = source.lastIndexOf('\n', start - 1) + 1;
  const shown = (whole: string) => shorten(whole.split('\n', 1)[0]?.trim() ?? '', 200);
  if (!isWhole)
    return { before: shown(source.slice(from)), after: shown(source.slice(from, start) + text + source.slice(end)) };
  return {
    before: shown(source.split('\n')[(owner?.line ?? 1) - 1] ?? ''),
    after: `${owner?.name} ${owner?.stubs ? 'does nothing, and returns an empty value' : 'fails when it is called'}`,
  };
}
