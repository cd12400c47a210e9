import type { ChangeClaim, PathChange } from '../core/generated/types.js';
import { MIB } from '../core/limits.js';
import { type FileState, idOf, modeOf } from '../core/objects/file-state.js';
import { allowedPaths } from '../core/policy/globs.js';
import { type Hunk, hunksOf, isDocument, showsNeed } from '../core/runs/hunks.js';
import { patternFinder, type TestOutcome, testIdOf } from '../core/runs/results.js';
import { type ObservedRun, splitEdits, type TestJob, type TestSession } from '../core/runs/session.js';
import type { Repository } from '../git/repository.js';
import { storeBlob } from '../git/write/commits.js';
import type { TestEnvironment } from '../runner/test-environment.js';

const MAX_HUNKS = 1000;

/** A run that takes this much longer than the real one has hung. */
const patienceFor = ({ durationMs }: ObservedRun) => 5 + (3 * durationMs) / 1000;

export type Probe = Pick<ChangeClaim, 'probe' | 'unprobed'>;

interface Candidate {
  edit: PathChange;
  hunk: Hunk;
  needed?: boolean;
}

/** Undoes each hunk in turn and runs the tests again, until the contract's time is used. It decides nothing. */
export async function probeEdits(
  repository: Repository,
  environment: TestEnvironment,
  { job, runs }: TestSession,
  proving: string[],
): Promise<Probe> {
  const { contract } = job;
  const deadline = Date.now() + contract.probeSeconds * 1000;
  const test = runs.find(({ role }) => role === 'test');
  const all = test?.results?.tests ?? [];
  const candidates = await candidatesOf(repository, job);
  const ids = new Set(proving);
  const first = all.filter((outcome) => ids.has(testIdOf(outcome)));

  const tryEach = async (only: TestOutcome[] | undefined) => {
    for (const candidate of candidates.slice(0, MAX_HUNKS).filter(({ needed }) => needed === undefined)) {
      const secondsLeft = (deadline - Date.now()) / 1000;
      if (!test || secondsLeft <= 0) return;
      const patience = Math.min(patienceFor(test), contract.timeoutSeconds);
      const edits = await editsWithout(repository, job, candidate);
      const run = await environment.perform(
        { role: 'probe', command: job.testCommand, edits, only, timeoutSeconds: Math.min(patience, secondsLeft) },
        { isLast: false },
      );
      if (run.timedOut && secondsLeft < patience) return;
      if (showsNeed(run, only ?? all, patternFinder(contract.quarantine))) candidate.needed = true;
      else if (!only) candidate.needed = false;
    }
  };
  try {
    // The proving tests are few, and need most hunks. Only the other hunks cost a whole run.
    if (test?.results?.canNarrow && first.length > 0) await tryEach(first);
    await tryEach(undefined);
  } catch (error) {
    // The hunks that are left count as not probed.
    repository.request.signal.throwIfAborted();
    repository.request.listener.failed(error);
  }
  const probe = candidates.flatMap(({ edit, hunk: { line, endLine }, needed }) =>
    needed === undefined ? [] : { path: edit.path, line, endLine, needed },
  );
  return { probe, ...(probe.length < candidates.length && { unprobed: candidates.length - probe.length }) };
}

/** A review path is left out: a person reads that anyway. */
async function candidatesOf({ objects }: Repository, job: TestJob): Promise<Candidate[]> {
  const isAllowed = allowedPaths(job.contract.paths);
  const candidates: Candidate[] = [];
  for (const edit of splitEdits(job).ofCode.filter(({ path }) => isAllowed(path) && !isDocument(path))) {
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
