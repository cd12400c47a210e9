import { type Note, note, refusal, refuseIfAny } from '../core/findings.js';
import type { PathChange, Run } from '../core/generated/types.js';
import { absentTestFindings } from '../core/judge/rules/commands.js';
import { coveredPaths } from '../core/policy/globs.js';
import type { Contract } from '../core/policy/policy.js';
import { tidyAbandonedTempFolders, withTempFolder } from '../system/temp-folders.js';
import { bubblewrap, bubblewrapFault } from './sandbox/bubblewrap.js';
import { type Isolation, unsandboxed } from './sandbox/sandbox.js';
import { type Order, Rig } from './test-environment.js';

export interface TestJob extends Omit<Order, 'plannedPaths'> {
  /** From the base to the tree under test, without the evidence. */
  edits: PathChange[];
  testCommand: string;
  failFirst: boolean;
}

export interface Tested {
  /** The tree on which the test and the checks passed. */
  tree: string;
  runs: Run[];
  sandbox: string;
  notes: Note[];
}

const DOING: Record<Run['role'], string> = {
  'fail-first': 'Testing without the change',
  test: 'Testing',
  check: 'Checking',
};

/** Setup, the fail-first run, the test and the checks. It returns only if every one went as it must. */
export async function runTests(job: TestJob): Promise<Tested> {
  const { contract, edits, testCommand, progress } = job;
  const isTest = coveredPaths(contract.testPaths);
  const steps = [
    ...(job.failFirst
      ? [{ role: 'fail-first', command: testCommand, changes: edits.filter(({ path }) => isTest(path)) } as const]
      : []),
    { role: 'test', command: testCommand, changes: edits } as const,
    ...contract.checks.map((command) => ({ role: 'check', command, changes: edits }) as const),
  ];
  const absentAtFirst = edits.flatMap(({ path, before }) => (before === null && !isTest(path) ? path : []));
  if (job.failFirst) refuseIfAny(absentTestFindings(testCommand, absentAtFirst));

  tidyAbandonedTempFolders();
  const { isolation, notes } = await chooseIsolation(contract);
  return withTempFolder(async (workspace) => {
    const rig = await Rig.assemble({ ...job, plannedPaths: edits.map(({ path }) => path) }, workspace, isolation);
    const tested: Tested = { tree: '', runs: [], sandbox: isolation.name, notes: [...notes, ...rig.notes] };
    for (const command of contract.setup) {
      progress(`Setting up: ${command}`);
      refuseIfAny(await rig.setUp(command), tested.notes);
    }
    for (const step of steps) {
      const { role, command, changes } = step;
      progress(`${DOING[role]}: ${command}`);
      const { outcome, findings, tree } = await rig.test(role, command, changes, { isLast: step === steps.at(-1) });
      refuseIfAny(findings, tested.notes);
      const { exitCode, timedOut, durationMs, outputSha256 } = outcome;
      tested.runs.push({ role, command, exitCode, ...(timedOut && { timedOut }), durationMs, outputSha256 });
      tested.tree = tree;
    }
    return tested;
  });
}

export async function chooseIsolation({
  sandbox,
}: Pick<Contract, 'sandbox'>): Promise<{ isolation: Isolation; notes: Note[] }> {
  if (sandbox === 'off') return { isolation: unsandboxed, notes: [] };
  const fault = await bubblewrapFault();
  if (!fault) return { isolation: bubblewrap, notes: [] };
  const { cause, hint } = fault;
  if (sandbox === 'required')
    throw refusal('sandbox-unavailable', `the contract requires a sandbox, and ${cause}`, { hint });
  return { isolation: unsandboxed, notes: [note('unsandboxed', `commands run without a sandbox: ${cause}`, { hint })] };
}
