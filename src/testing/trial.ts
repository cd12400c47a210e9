import { type Finding, Refusal, type Remarks } from '../core/findings.js';
import { judgeRuns } from '../core/judge/runs.js';
import { allOf } from '../core/judge/verdict.js';
import type { Contract } from '../core/policy/policy.js';
import { patternFinder, type TestOutcome, testIdOf } from '../core/runs/results.js';
import type { ObservedRun, TestJob } from '../core/runs/session.js';
import { counted, listed } from '../core/text.js';
import type { Context } from '../git/context.js';
import { runContractTests } from './run-tests.js';

const NEEDS_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|name resolution|[Nn]etwork is unreachable|Could not resolve host|dial tcp/;
const NEEDS_PACKAGE = /Cannot find (module|package) '[^./]|ModuleNotFoundError|no matching package|cannot find module/;

/** Runs the tests once as the gate will, with no change. Each finding's hint is the line to add to the contract. */
export async function trial(context: Context, contract: Contract, baseCommit: string): Promise<Trial> {
  const verdicts: Remarks[] = [];
  const runs: ObservedRun[] = [];
  for (const testCommand of contract.tests) {
    const job: TestJob = { contract, testCommand, baseCommit, edits: [], asks: 'passing', messagePrefix: '' };
    const judged = runContractTests(context, job).then((session) => {
      runs.push(...session.runs.filter(({ role }) => role === 'test'));
      return judgeRuns(session);
    });
    verdicts.push(await judged.catch(remarksOfSetUp));
  }
  const tests = runs.flatMap(({ results }) => results?.tests ?? []);
  const failing = [...new Set(tests.filter(({ status }) => status === 'failed').map(testIdOf))];
  const { findings, notes } = allOf(verdicts);
  const leftBehind = findings.flatMap(({ state, path }) => (state === 'added' && path ? path : []));
  const hintFor = (found: Finding) =>
    found.test && !NEEDS_PACKAGE.test(found.excerpt ?? '')
      ? quarantineHint(contract, failing)
      : remedyFor(found, contract, leftBehind);
  return {
    findings: findings.map((found) => ({ ...found, hint: hintFor(found) })),
    notes,
    summary: contract.results && summaryOf(tests),
    durationMs: Math.max(0, ...runs.map(({ durationMs }) => durationMs)),
  };
}

export interface Trial extends Remarks {
  /** How many tests were read, under a contract with `results`. */
  summary?: string;
  /** Of the slowest test command. */
  durationMs: number;
}

function summaryOf(tests: TestOutcome[]): string {
  const count = (wanted: TestOutcome['status']) =>
    `${tests.filter(({ status }) => status === wanted).length} ${wanted}`;
  return `${counted(tests.length, 'test')}: ${count('passed')}, ${count('failed')}, ${count('skipped')}`;
}

function quarantineHint({ quarantine }: Contract, failing: string[]): string {
  const isListed = patternFinder(quarantine);
  const unlisted = failing.filter((id) => !isListed(id));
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
  { code, state, hint, excerpt = '' }: Finding,
  { scratch, network }: Contract,
  leftBehind: string[],
): string {
  if (state === 'added') {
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
