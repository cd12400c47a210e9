import { type Finding, finding } from '../../findings.js';
import type { ChangeClaim, Run } from '../../generated/types.js';
import { installCommands, splitEdits } from '../../runs/job.js';
import type { Role } from '../../runs/run.js';
import { quote } from '../../text.js';
import type { Change } from './plan.js';
import { proofRules, retirement } from './proof.js';
import type { SignedReceipt } from './receipt.js';

const SANDBOXES = ['bubblewrap'];

const runPassed = ({ exitCode, timedOut }: Run) => exitCode === 0 && !timedOut;
const lacks = (what: string) => finding('receipt-insufficient', `the receipt does not show that ${what}`);

/**
 * The receipt's runs show what the contract asks now: the test and each check passed, the test failed first,
 * and it ran in a sandbox if one is required. So a contract that is tightened applies at once to older receipts.
 */
export function* runsMeetContract(change: Change, { statement: { predicate } }: SignedReceipt): Generator<Finding> {
  const { plan, contract } = change;
  const shows = (role: Role, command: string, holds: (run: Run) => boolean) => {
    const runs = predicate.runs.filter((run) => run.role === role && run.command === command);
    return runs.length > 0 && runs.every(holds);
  };
  const test = plan.test_command;
  const mayFail =
    contract.results !== undefined &&
    (['quarantined', 'alreadyFailing', 'flaky'] as const).some((list) => predicate.tests?.[list]?.length);
  // Each attempt is listed, and a flaky test has failed in some.
  if (!shows('test', test, (run) => runPassed(run) || (mayFail && !run.timedOut)))
    yield lacks(`the test ${quote(test)} passed`);
  if (contract.results) yield* testsMeetContract(change, predicate);
  else if (contract.failFirst && !shows('fail-first', test, (run) => !runPassed(run)))
    yield lacks('the test failed without the change');
  for (const command of installCommands(contract, change.edits)) {
    if (!shows('install', command, runPassed)) yield lacks(`${quote(command)} installed the change's own dependencies`);
  }
  if (contract.strength !== 'off' && !predicate.strength) yield lacks('the change was read for weak tests');
  for (const check of contract.checks) {
    if (!shows('check', check, runPassed)) yield lacks(`the check ${quote(check)} passed`);
  }
  if (contract.sandbox === 'required' && !SANDBOXES.includes(predicate.sandbox))
    yield lacks('the test ran in a sandbox');
}

/** Under a contract with `results`, the receipt shows what each test did. An exit code alone is not enough. */
function* testsMeetContract(change: Change, { tests, runs }: ChangeClaim): Generator<Finding> {
  const { contract } = change;
  if (!tests) return yield lacks("each test's own result was read");
  const hasRun = (...roles: Role[]) => runs.some(({ role }) => roles.some((wanted) => wanted === role));
  const split = splitEdits(contract, change.edits);
  if (tests.passed < 1) yield lacks('any test passed');
  if (!hasRun('baseline', 'fail-first') || (split.tests.length > 0 && split.code.length > 0 && !hasRun('old-tests'))) {
    yield lacks("the target's tests were run on the new code");
  }
  const excuses = tests.quarantine ?? [];
  if (
    excuses.some((pattern) => !contract.quarantine.includes(pattern)) ||
    (tests.quarantined?.length && excuses.length === 0)
  ) {
    yield lacks('the tests pass that "quarantine" no longer lists');
  }
  if (runs.filter(({ role }) => role === 'test').length > contract.retries + 1)
    yield lacks('the tests passed within the "retries" that the contract allows');
  if (tests.alreadyFailing?.length && contract.knownFailures !== 'note')
    yield lacks('the tests pass that fail on the target');
  const evidence = { hasProof: tests.proving.length > 0, retired: tests.retired.map((test) => retirement(test)) };
  yield* proofRules(contract, evidence, lacks('a test went from failing to passing'));
}
