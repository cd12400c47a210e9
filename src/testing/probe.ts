import type { PathChange } from '../core/generated/types.js';
import type { Probe } from '../core/judge/runs.js';
import { MIB } from '../core/limits.js';
import { type FileState, idOf, modeOf } from '../core/objects/file-state.js';
import { allowedPaths } from '../core/policy/globs.js';
import { type Hunk, hunksOf, isDocument, showsNeed } from '../core/runs/hunks.js';
import type { TestJob } from '../core/runs/job.js';
import { quarantineFinder, type TestOutcome, testIdOf } from '../core/runs/results.js';
import { type ObservedRun, type RunRequest, testRun } from '../core/runs/run.js';
import type { Repository } from '../git/repository.js';
import { storeBlob } from '../git/write/commits.js';
import { type Probing, patienceFor, scheduleUntil, tryMutants } from './mutate.js';

const MAX_HUNKS = 1000;

interface Candidate {
  edit: PathChange;
  hunk: Hunk;
  needed?: boolean;
}

/** Looks for edits that no test notices, until the job's time is used: with mutants where the code could be read. */
export async function probeEdits(given: Omit<Probing, 'deadline' | 'isExcused'>, known: Set<string>): Promise<Probe> {
  const { settings, reading } = given.job;
  const isQuarantined = quarantineFinder(settings.quarantine);
  const isExcused = (test: TestOutcome) => Boolean(isQuarantined(test)) || known.has(testIdOf(test));
  const probing = { ...given, isExcused, deadline: Date.now() + settings.probeSeconds * 1000 };
  const found = [
    ...(reading ? [await tryMutants(probing)] : []),
    ...(given.comparison.proofs.length > 0 ? [await undoHunks(probing)] : []),
  ];
  const unprobed = found.reduce((sum, part) => sum + (part.unprobed ?? 0), 0);
  return found.length > 0
    ? { probe: found.flatMap(({ probe }) => probe ?? []), ...(unprobed > 0 && { unprobed }) }
    : {};
}

/** Undoes each hunk in turn and runs the tests again. It decides nothing. */
async function undoHunks(probing: Probing): Promise<Probe> {
  const {
    repository,
    job,
    test,
    comparison: { split, proofs, passedAlone },
    isExcused,
  } = probing;
  const { settings } = job;
  const patience = Math.min(patienceFor(test), settings.timeoutSeconds);
  const candidates = await candidatesOf(
    repository,
    job,
    split.code.filter(({ path }) => !job.reading?.files.some((file) => file.path === path)),
  );

  async function* tryEach(selection: TestOutcome[] | null): AsyncGenerator<RunRequest, void, ObservedRun> {
    for (const candidate of candidates.slice(0, MAX_HUNKS).filter(({ needed }) => needed === undefined)) {
      const edits = await editsWithout(repository, job, candidate);
      const run = yield testRun(job, 'probe', edits, { selection, timeoutSeconds: patience });
      if (showsNeed(run, selection ?? test.tests, isExcused)) candidate.needed = true;
      else if (!selection) candidate.needed = false;
    }
  }
  async function* steps(): AsyncGenerator<RunRequest, void, ObservedRun> {
    const ids = new Set(proofs.map(({ id }) => id));
    const selection = test.tests.filter((outcome) => ids.has(testIdOf(outcome)));
    // The proving tests are few, and need most hunks. But if they fail alone anyway, that shows nothing.
    if (test.canNarrow && selection.length > 0) {
      const alone = passedAlone
        ? undefined
        : yield testRun(job, 'probe', job.edits, { selection, timeoutSeconds: patience });
      if (!alone || !showsNeed(alone, selection, () => false)) yield* tryEach(selection);
    }
    yield* tryEach(null);
  }
  if (candidates.length > 0) await scheduleUntil(probing, steps());
  const probe = candidates.flatMap(({ edit, hunk: { line, endLine }, needed }) =>
    needed === undefined ? [] : { path: edit.path, line, endLine, needed },
  );
  return { probe, ...(probe.length < candidates.length && { unprobed: candidates.length - probe.length }) };
}

/** A review path is left out: a person reads that anyway. */
async function candidatesOf({ objects }: Repository, job: TestJob, code: PathChange[]): Promise<Candidate[]> {
  const isAllowed = allowedPaths(job.settings.paths);
  const candidates: Candidate[] = [];
  for (const edit of code.filter(({ path }) => isAllowed(path) && !isDocument(path))) {
    const read = (state: FileState | null) => (state === null ? null : objects.blobWithin(idOf(state), MIB));
    const [before, after] = [await read(edit.before), await read(edit.after)];
    if (before !== undefined && after !== undefined)
      candidates.push(...hunksOf(edit.path, before, after).map((hunk) => ({ edit, hunk })));
  }
  return candidates;
}

async function editsWithout(
  repository: Repository,
  { edits }: TestJob,
  { edit, hunk }: Candidate,
): Promise<PathChange[]> {
  const bytes = hunk.undone();
  const state = edit.after ?? edit.before ?? '';
  const after = bytes && `${modeOf(state)} ${await storeBlob(repository, bytes)}`;
  return edits.map((other) => (other === edit ? { path: edit.path, before: state, after } : other));
}
