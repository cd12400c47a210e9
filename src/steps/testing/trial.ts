import { type Finding, Refusal, type Remarks } from '../../core/findings.js';
import { judgeRuns } from '../../core/judge/runs.js';
import { allOf } from '../../core/judge/verdict.js';
import type { Contract } from '../../core/policy/policy.js';
import type { TestJob } from '../../core/runs/session.js';
import { listed } from '../../core/text.js';
import type { Context } from '../context.js';
import { runContractTests } from './run-tests.js';

const NEEDS_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|name resolution|[Nn]etwork is unreachable|Could not resolve host|dial tcp/;
const NEEDS_PACKAGE = /Cannot find (module|package) '[^./]|ModuleNotFoundError|no matching package|cannot find module/;

/** Runs the tests once as the gate will, with no change. Each finding's hint is the line to add to the contract. */
export async function trial(context: Context, contract: Contract, baseCommit: string): Promise<Remarks> {
  const verdicts: Remarks[] = [];
  for (const testCommand of contract.tests) {
    const job: TestJob = { contract, testCommand, baseCommit, edits: [], asks: 'passing', messagePrefix: '' };
    verdicts.push(await runContractTests(context, job).then(judgeRuns, remarksOfSetUp));
  }
  const { findings, notes } = allOf(verdicts);
  const leftBehind = findings.flatMap(({ state, path }) => (state === 'added' && path ? path : []));
  return { findings: findings.map((found) => ({ ...found, hint: remedyFor(found, contract, leftBehind) })), notes };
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
    return `add to each contract: "scratch": [${listed(
      [...globs].map((glob) => JSON.stringify(glob)),
      30,
    )}]`;
  }
  if (code !== 'test-failed' && code !== 'command-not-found') return hint;
  if (NEEDS_NETWORK.test(excerpt) && !network)
    return 'the sandbox has no network. If the tests need it, add to each contract: "network": true';
  if (code === 'command-not-found' || NEEDS_PACKAGE.test(excerpt)) {
    return (
      'if a dependency is missing, install it here and lend its folder ("link": ["FOLDER"]), or add "setup": ["COMMAND"] to each contract. ' +
      "If the project's own build output is missing, make the test command build it."
    );
  }
  return (
    'that is right if your first change should mend this test. If it passes in your checkout, it needs a variable ("env": ["NAME"]) ' +
    'or a file that is not committed. Once the policy is committed, `gate doctor --test` tries again.'
  );
}

/** A hidden or generated folder as a whole, and otherwise the file. */
function scratchGlobFor(path: string): string {
  return /^(.*?(^|\/)(\.[^/]+|coverage|dist|build|out|tmp|target|[^/]+\.egg-info))\//.exec(path)?.[1] ?? path;
}
