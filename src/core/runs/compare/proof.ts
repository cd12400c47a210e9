// Which tests prove a change: those that pass with it, and were seen to fail without it.
import type { PathChange } from '../../generated/types.js';
import { isAddition, type Split, type TestJob } from '../job.js';
import { groupIdOf, type Tally, type TestOutcome } from '../results.js';
import { type RunRequest, type Steps, testRun, whyUnfinished } from '../run.js';
import { editedTestFinder } from './edited-tests.js';
import { flakyIn } from './retries.js';
import {
  failureAround,
  filesHolding,
  hasFailure,
  hasPassedIn,
  isComplete,
  isInFiles,
  pathsOf,
  type Seen,
  suitesIn,
  talliesUnlike,
  talliesWhere,
} from './seen.js';
import type { Trees } from './trees.js';

export interface Proof {
  id: string;
  test: TestOutcome;
  /** Without the change, it ran and failed or hung, or else its file could not be loaded or built. */
  how: 'failed' | 'unloadable';
  /** What it failed with. */
  message?: string;
}

export interface ProofSearch {
  proofs: Proof[];
  /** Why the run without the change may have left tests out. */
  unfinished?: string;
  /** These tests were seen to pass on the new code without the rest of the suite. */
  passedAlone?: boolean;
  /** The baseline served as the run without the change. */
  isFromBaseline?: boolean;
  /** The run without the change. */
  request?: RunRequest;
  /** These would have been proving, had they failed there every time. */
  flaky?: string[];
}

/** Picks the tests that could be proving. */
type Among = (tally: Tally, id: string) => boolean;

/** An inline test stays with its code, unless that has been read. */
const isBroughtAlong = ({ reading }: TestJob, { isInline }: TestOutcome) => !isInline || Boolean(reading?.inline.size);

/** `retired` tests prove nothing, nor do those that are `knownFlaky`. */
export function* findProof(
  trees: Trees,
  split: Split,
  retired: Set<string>,
  knownFlaky: Set<string>,
): Steps<ProofSearch> {
  const { job, see } = trees;
  const search = yield* firstProof(trees, split, retired);
  const isEdited = editedTestFinder(job);
  const flaky = new Set([...knownFlaky, ...flakyIn(trees.testRun.tests, trees.baselineRun.tests)]);
  // A test that the change leaves alone may have failed by chance.
  const isInDoubt = ({ id, test, how }: Proof) => how === 'failed' && !isEdited(test) && !flaky.has(id);
  for (let retry = 1; retry <= job.settings.retries && search.request && search.proofs.some(isInDoubt); retry++) {
    const seen = see(yield { ...search.request, ahead: undefined, retry });
    for (const { id, test } of search.proofs.filter(isInDoubt)) if (hasPassedIn(seen, id, test)) flaky.add(id);
  }
  return {
    ...search,
    proofs: search.proofs.filter(({ id }) => !flaky.has(id)),
    flaky: search.proofs.flatMap(({ id }) => (flaky.has(id) ? id : [])),
  };
}

function* firstProof(trees: Trees, split: Split, retired: Set<string>): Steps<ProofSearch> {
  const { job, baseline, testRun: own, see } = trees;
  const passes: Among = ({ passed, failed, test }, id) =>
    passed > 0 && failed === 0 && !retired.has(id) && !trees.quarantineOf(test);
  const read = (seen: Seen, edits: PathChange[], only?: [string, Tally][]) => {
    const ids = only && new Set(only.map(([id]) => id));
    return {
      proofs: proofsIn(trees, seen, edits, ids ? (_, id) => ids.has(id) : passes),
      unfinished: whyUnfinished(seen.outcome),
    };
  };
  if (split.code.length === 0) return { proofs: [] };
  if (split.tests.length === 0)
    return { ...read(baseline, job.edits), isFromBaseline: true, request: testRun(job, 'baseline', []) };

  const isEdited = isInFiles(pathsOf(split.tests));
  const gained = new Map(
    talliesUnlike(trees.test, baseline, ({ passed }, id) => passed > (baseline.tallies.get(id)?.passed ?? 0)),
  );
  const wanted = talliesWhere(trees.test, (tally, id) => (isEdited(tally.test) || gained.has(id)) && passes(tally, id));
  const named = trees.baselineRun.tests.concat(own.tests).filter(({ name }) => name !== '');
  // Data or a helper can add a row or an assertion to any test.
  const mayReachAnyTest = filesHolding(named, pathsOf(split.tests)).length < split.tests.length;
  if (wanted.length === 0 && !mayReachAnyTest) return { proofs: [] };

  const whole = testRun(job, 'fail-first', split.tests, { timeoutSeconds: patienceOf(trees) });
  if (own.canNarrow && wanted.length > 0 && wanted.length < trees.test.tallies.size) {
    const found = yield* narrowedProof(trees, whole, wanted, (seen) => read(seen, split.tests, wanted));
    if (found && (found.proofs.length > 0 || !mayReachAnyTest)) return found;
  }
  const seen = see(yield whole);
  const found = { ...read(seen, split.tests), request: whole };

  // A new test that only the change's own script or build file starts is out of the old one's reach.
  const added = pathsOf(split.tests.filter(isAddition));
  const starters = new Set(added.flatMap((path) => trees.references.get(path) ?? []));
  const unseen = wanted.filter(([id, { test }]) => !seen.tallies.has(id) && isBroughtAlong(job, test));
  if (found.proofs.length > 0 || unseen.length === 0 || !split.code.some(({ path }) => starters.has(path)))
    return found;
  const edits = [
    ...split.tests,
    ...split.code.filter(({ path }) => starters.has(path) && !pathsOf(split.tests).includes(path)),
  ];
  return { ...read(see(yield { ...whole, edits }), edits, unseen), request: { ...whole, edits } };
}

/**
 * Runs only the wanted tests. Undefined where that leaves a doubt for the whole run to settle: a test was left out for
 * no reason that was seen, or it fails alone on the new code too.
 */
function* narrowedProof(
  { job, see }: Trees,
  whole: RunRequest,
  wanted: [string, Tally][],
  read: (seen: Seen) => ProofSearch,
): Steps<ProofSearch | undefined> {
  const narrowed = { ...whole, selection: wanted.map(([, { test }]) => test) };
  const onNewCode: RunRequest = { ...narrowed, role: 'test-alone', edits: job.edits };
  const seen = see(yield { ...narrowed, ahead: [onNewCode] });
  const found = read(seen);
  const wasStopped = !isComplete(seen) && found.proofs.length > 0;
  const isLeftOut = ([id, { test }]: [string, Tally]) =>
    !seen.tallies.has(id) && isBroughtAlong(job, test) && !failureAround(seen, test) && seen.buildErrors.length === 0;
  if (!wasStopped && wanted.some(isLeftOut)) return undefined;
  if (found.proofs.length === 0) return found;
  const alone = see(yield onNewCode);
  const passesAlone = ({ id, test }: Proof) => {
    const tally = alone.tallies.get(id);
    return tally ? tally.passed > 0 && tally.failed === 0 : test.name === '' && isComplete(alone) && !hasFailure(alone);
  };
  return found.proofs.every(passesAlone) ? { ...found, passedAlone: true, request: narrowed } : undefined;
}

/** The test of a mended hang hangs without the change. A minute and ten times the whole suite are enough to tell. */
function patienceOf({ job, baselineRun, testRun: own }: Trees): number {
  return Math.min(job.settings.timeoutSeconds, 60 + Math.max(baselineRun.durationMs, own.durationMs) / 100);
}

/** Those of the passing tests that this run, without the change, saw fail. `edits` are the files that may be at fault. */
function proofsIn(trees: Trees, seen: Seen, edits: PathChange[], among: Among): Proof[] {
  const [isUnloadable, isNew] = [unloadableIn(trees, seen, edits), newTests(trees)];
  const isInDoubt = (now: Tally, id: string) => among(now, id) && now.passed > (seen.tallies.get(id)?.passed ?? 0);
  const proofs = talliesUnlike(trees.test, seen, isInDoubt).flatMap(([id, now]): Proof | [] => {
    const { test } = now;
    const first = seen.tallies.get(id);
    if (!first) return isUnloadable(test) && isNew(id, now) ? { id, test, how: 'unloadable' } : [];
    const hasFailed = first.failed > 0 || first.expectedFailures > now.expectedFailures;
    return hasFailed && now.passed > first.passed
      ? { id, test, how: 'failed', message: first.test.message ?? undefined }
      : [];
  });
  return proofs.length > 0 ? proofs : failuresOutsideTests(trees, seen, among);
}

/** A build error in a file with tests stands for that file. One in any other file stands for all that is built with it. */
function unloadableIn({ job, testRun: own }: Trees, seen: Seen, edits: PathChange[]): (test: TestOutcome) => boolean {
  const unbuilt = pathsOf(edits).filter((path) => seen.buildErrors.includes(path));
  const isWholeBuild = unbuilt.length > 0 && filesHolding(own.tests, unbuilt).length < unbuilt.length;
  const isUnbuilt = isInFiles(unbuilt);
  return (test) =>
    failureAround(seen, test)?.status === 'unloadable' ||
    (isBroughtAlong(job, test) && (isWholeBuild || isUnbuilt(test)));
}

const familyOf = (id: string) => id.replace(/\b\d+\b/g, '#');

function passesByFamily({ tallies }: Seen): Map<string, number> {
  const passes = new Map<string, number>();
  for (const [id, { passed }] of tallies) passes.set(familyOf(id), (passes.get(familyOf(id)) ?? 0) + passed);
  return passes;
}

/** Tells a test that is known not to have passed in the baseline. One that is only renumbered did pass there. */
function newTests({ job, baseline, test: own }: Trees): (id: string, now: Tally) => boolean {
  const isAdded = isInFiles(pathsOf(job.edits.filter(isAddition)));
  let families: Map<string, number>[] | undefined;
  return (id, { passed, test }) => {
    families ??= [passesByFamily(baseline), passesByFamily(own)];
    const [before = 0, now = 0] = families.map((passes) => passes.get(familyOf(id)) ?? 0);
    const isKnown =
      isComplete(baseline) ||
      baseline.tallies.has(id) ||
      isAdded(test) ||
      baseline.buildErrors.length > 0 ||
      failureAround(baseline, test)?.status === 'unloadable';
    return isKnown && now > before && passed > (baseline.tallies.get(id)?.passed ?? 0);
  };
}

/**
 * A file can fail with no test to blame, as by a hook or a crash, and a run can hang in a test that its runner does
 * not name. Then the proof is that file, or the command: no more is claimed than was seen.
 */
function failuresOutsideTests(trees: Trees, seen: Seen, among: Among): Proof[] {
  const suites = suitesIn(trees.test, among);
  const failures = talliesWhere(seen, ({ test }) => test.name === '' && test.status === 'failed').map(
    ([, { test }]) => test,
  );
  const ofFiles = failures.filter(({ suite }) => suites.has(suite) && (suite !== '' || !isComplete(seen)));
  const hasHung = seen.outcome.ending === 'timed-out' && !hasFailure(seen) && suites.size > 0;
  const [suite = ''] = suites.size === 1 ? suites : [];
  const hung: TestOutcome[] = hasHung ? [{ suite, name: '', file: null, status: 'failed', message: null }] : [];
  // A quarantined test may be what hung or crashed.
  const quarantined = talliesWhere(trees.test, ({ test }) => trees.quarantineOf(test)).map(
    ([, { test }]) => test.suite,
  );
  const stillFails = (test: TestOutcome) => trees.test.tallies.get(groupIdOf(test))?.failed;
  return [...ofFiles, ...hung]
    .filter((test) => !stillFails(test))
    .filter(
      (test) => !trees.quarantineOf(test) && !quarantined.some((other) => other === test.suite || test.suite === ''),
    )
    .map((test) => ({ id: groupIdOf(test), test, how: 'failed' }));
}
