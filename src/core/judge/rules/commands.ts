import { type Finding, finding } from '../../findings.js';
import { inWords } from '../../objects/file-state.js';
import { coveredPaths } from '../../policy/globs.js';
import { addedFilesInCommand, mustFailFirst, splitEdits, type TestJob } from '../../runs/job.js';
import { type ObservedRun, type Role, runsTests } from '../../runs/run.js';
import { quote } from '../../text.js';
import { REFUSED_CONNECTION, SERVICES_HINT } from './outcomes.js';

const NOUNS: Partial<Record<Role, string>> = {
  setup: 'the setup command',
  install: 'the install command',
  check: 'the check',
};
const FAILURES = { setup: 'setup-failed', install: 'install-failed', check: 'check-failed' } as const;

const nameOf = ({ role, command }: ObservedRun) => `${NOUNS[role] ?? 'the test'} ${quote(command)}`;

const readsResults = ({ settings }: TestJob, { role }: ObservedRun) =>
  settings.results !== undefined && runsTests(role);

/** Such a run is there for its results. It may fail, hang or crash. */
const isOnlyCompared = (job: TestJob, run: ObservedRun) => readsResults(job, run) && run.role !== 'test';

/** The rules that each run answers to by itself. */
export function commandFaults(job: TestJob, run: ObservedRun): Finding[] {
  const notStarted = couldStart(job, run);
  return [...(notStarted.length > 0 ? notStarted : endsAsItMust(job, run)), ...leavesNothing(job, run)];
}

/**
 * A command that could not start has not failed: it says nothing about the change. A mix of old and new files may
 * well be unable to, and so may a target whose test command names a file that the change brings.
 */
function couldStart(job: TestJob, run: ObservedRun): Finding[] {
  const { outcome, role, tail } = run;
  if (outcome.ending !== 'not-started') return [];
  const mustStart = role === 'baseline' ? addedFilesInCommand(job, job.edits).length === 0 : !isOnlyCompared(job, run);
  const message = `${role === 'baseline' ? 'on the target, ' : ''}${nameOf(run)} could not start: ${outcome.reason}`;
  return mustStart ? [finding('command-not-found', message, { excerpt: tail || undefined })] : [];
}

/** Setup, the install and each check must pass. Where no results are read, the test's exit code decides too. */
function endsAsItMust(job: TestJob, run: ObservedRun): Finding[] {
  const { role, exitCode, tail } = run;
  const timedOut = run.outcome.ending === 'timed-out';
  if (isOnlyCompared(job, run) || (readsResults(job, run) && !timedOut)) return [];
  const hasPassed = exitCode === 0 && !timedOut;
  if (role === 'fail-first')
    return hasPassed ? [finding('test-already-passes', `${nameOf(run)} passes without the change`)] : [];
  if (hasPassed) return [];
  const how = timedOut ? `did not finish in ${job.settings.timeoutSeconds} seconds` : `failed with exit ${exitCode}`;
  const code = role in FAILURES ? FAILURES[role as keyof typeof FAILURES] : timedOut ? 'test-timeout' : 'test-failed';
  const hint = code === 'test-failed' && REFUSED_CONNECTION.test(tail) ? SERVICES_HINT : undefined;
  return [finding(code, `${nameOf(run)} ${how}`, { excerpt: tail || undefined, hint })];
}

/**
 * By its exit code, a test whose own file is not there yet fails for no reason that matters, and would let an empty
 * one through.
 */
export function testFileIsInPlace(job: TestJob): Finding[] {
  if (!mustFailFirst(job) || job.settings.results) return [];
  return addedFilesInCommand(job, splitEdits(job.settings, job.edits).code).map((path) =>
    finding(
      'command-not-found',
      `the test ${quote(job.command)} cannot run without the change, which brings its file`,
      {
        path,
        hint: 'add the file to "testPaths" in the contract, so that it is in place for the first run.',
      },
    ),
  );
}

/** A command must leave the tree as it found it, or what was tested is not what would land. */
function leavesNothing(job: TestJob, run: ObservedRun): Finding[] {
  // A test that fails may leave a report of its failure, and in these runs tests are meant to fail.
  const isRebuilt = rebuiltFiles(job, run);
  const leftovers = run.leftovers.filter(
    ({ path, difference }) => !isRebuilt(path) && (difference !== 'added' || !isOnlyCompared(job, run)),
  );
  const edited = new Set(run.role === 'setup' ? [] : job.edits.map(({ path }) => path));
  return leftovers.map((file) => {
    if (edited.has(file.path)) {
      return finding('content-mismatch', `${nameOf(run)} altered a file of the change`, {
        ...inWords(file),
        hint: 'what is tested must be what lands: make the command leave it alone.',
      });
    }
    return file.difference === 'added'
      ? finding('surprise-file', `${nameOf(run)} left a file that is no part of the change`, {
          ...inWords(file),
          hint: 'if it is meant to, add the path to "scratch" in the contract or to .gitignore, on the target.',
        })
      : finding('surprise-file', `${nameOf(run)} altered a file that is no part of the change`, {
          ...inWords(file),
          hint: 'make the command leave tracked files alone. If this is build output, list it in "generated" in the contract.',
        });
  });
}

/** Tracked build output may be built again. But what the change ships of it must be what its own code builds. */
function rebuiltFiles({ settings, edits }: TestJob, { role }: ObservedRun): (path: string) => boolean {
  const isGenerated = coveredPaths(settings.generated);
  // A change may stop tracking it, and say so in .gitignore.
  const mayUntrack = edits.some(({ path }) => /(^|\/)\.gitignore$/.test(path));
  const ofChange = role === 'test' || role === 'check' ? edits : [];
  const shipped = new Set(ofChange.flatMap(({ path, after }) => (after || !mayUntrack ? path : [])));
  return (path) => isGenerated(path) && !shipped.has(path);
}
