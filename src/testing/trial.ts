import { type Finding, Refusal, type Remarks } from '../core/findings.js';
import { NEEDS_NETWORK, REFUSED_CONNECTION, SERVICES_HINT } from '../core/judge/rules/outcomes.js';
import { judgeRuns } from '../core/judge/runs.js';
import { allOf } from '../core/judge/verdict.js';
import type { TestSettings } from '../core/runs/job.js';
import { countsOf, failedTestsOf, quarantineFinder, type TestOutcome } from '../core/runs/results.js';
import type { ObservedRun } from '../core/runs/run.js';
import { counted, listed } from '../core/text.js';
import type { Repository } from '../git/repository.js';
import { runTests } from './run-tests.js';

const NEEDS_PACKAGE = /Cannot find (module|package) '[^./]|ModuleNotFoundError|no matching package|cannot find module/;

/** Runs the tests once as the gate will, with no change. Each finding's hint is the line to add to the contract. */
export async function trial(
  repository: Repository,
  settings: TestSettings,
  commands: string[],
  base: { commit: string; branch?: string },
): Promise<Trial> {
  const verdicts: Remarks[] = [];
  const all: ObservedRun[] = [];
  for (const command of commands) {
    const job = {
      settings: { ...settings, retries: 0 },
      command,
      baseCommit: base.commit,
      baseBranch: base.branch,
      edits: [],
    };
    const judged = runTests(repository, { ...job, compares: false, mayRemember: false, messagePrefix: '' }).then(
      (session) => {
        all.push(...session.runs.values());
        return judgeRuns(session);
      },
    );
    verdicts.push(await judged.catch(remarksOfSetUp));
  }
  const runs = all.filter(({ role }) => role === 'test');
  const tests = runs.flatMap((run) => run.tests);
  const { findings, notes } = allOf(verdicts);
  const leftBehind = all.flatMap(({ leftovers }) =>
    leftovers.flatMap(({ path, difference }) => (difference === 'added' ? path : [])),
  );
  const hintFor = (found: Finding) =>
    REFUSED_CONNECTION.test(found.excerpt ?? '') && found.code !== 'service-failed'
      ? SERVICES_HINT
      : found.test && !NEEDS_PACKAGE.test(found.excerpt ?? '')
        ? quarantineHint(settings, tests)
        : remedyFor(found, settings, leftBehind);
  return {
    findings: findings.map((found) => ({ ...found, hint: hintFor(found) })),
    notes,
    summary: settings.results && summaryOf(tests),
  };
}

/** Those of the commands that pass on the base, and leave nothing behind. */
export async function passingChecks(
  repository: Repository,
  settings: TestSettings,
  candidates: string[],
  base: { commit: string },
): Promise<string[]> {
  const passing: string[] = [];
  for (const command of candidates) {
    const { findings } = await trial(repository, { ...settings, results: undefined }, [command], base);
    if (findings.length === 0) passing.push(command);
  }
  return passing;
}

export interface Trial extends Remarks {
  /** How many tests were read, under a contract with `results`. */
  summary?: string;
}

function summaryOf(tests: TestOutcome[]): string {
  const { passed, failed, skipped } = countsOf(tests);
  return `${counted(tests.length, 'test')}: ${passed} passed, ${failed} failed, ${skipped} skipped`;
}

function quarantineHint({ quarantine }: TestSettings, tests: TestOutcome[]): string {
  const isListed = quarantineFinder(quarantine);
  const unlisted = failedTestsOf(tests).flatMap(([id, { test }]) => (isListed(test) ? [] : id));
  // Many tests are named by their files, to keep the line short.
  const patterns = unlisted.length > 20 ? unlisted.map((id) => id.replace(/::.*/s, '::*')) : unlisted;
  const line = JSON.stringify([...new Set([...quarantine, ...patterns])]).replaceAll('","', '", "');
  return `that is right if your first change should mend this. If it is flaky or needs the network, add to the contract: "quarantine": ${line}`;
}

/** A checkout or a sandbox that can't be made is what a trial is there to find. */
function remarksOfSetUp(error: unknown): Remarks {
  if (!(error instanceof Refusal) || error.findings.some(({ code }) => code === 'interrupted')) throw error;
  return error;
}

function remedyFor(
  { code, path = '', hint, excerpt = '' }: Finding,
  { scratch, network }: TestSettings,
  leftBehind: string[],
): string {
  if (leftBehind.includes(path)) {
    const globs = new Set([...scratch, ...leftBehind.map(scratchGlobFor)]);
    return `add to the contract: "scratch": [${listed(
      [...globs].map((glob) => JSON.stringify(glob)),
      30,
    )}]`;
  }
  if (code === 'no-tests-ran' && !NEEDS_NETWORK.test(excerpt) && !NEEDS_PACKAGE.test(excerpt))
    return 'check that "results" in the contract names the runner that this command starts, or take it out.';
  if (!['test-failed', 'command-not-found', 'no-tests-ran'].includes(code)) return hint;
  if (NEEDS_NETWORK.test(excerpt) && !network)
    return 'the sandbox has no network. If the tests need it, add to the contract: "network": true';
  if (code === 'command-not-found' || NEEDS_PACKAGE.test(excerpt)) {
    return (
      'if a dependency is missing, install it here and link its folder ("link": ["FOLDER"]), or add "setup": ["COMMAND"] to the contract. ' +
      "If the project's own build output is missing, make the test command build it."
    );
  }
  return (
    'that is right if your first change should mend this test. If it passes in your checkout, it needs a variable ("env": ["NAME"]) ' +
    'or a file that is not committed. `gate doctor --test --draft` tries again.'
  );
}

/** A hidden or generated folder as a whole, and otherwise the file. */
function scratchGlobFor(path: string): string {
  return /^(.*?(^|\/)(\.[^/]+|coverage|dist|build|out|tmp|target|[^/]+\.egg-info))\//.exec(path)?.[1] ?? path;
}
