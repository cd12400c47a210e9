import { mayAmend } from '../core/judge/rules/files.js';
import type { Change } from '../core/judge/rules/plan.js';
import type { Contract, Policy } from '../core/policy/policy.js';
import { chosenContract } from '../core/policy/policy.js';
import { counted, listed, shellWord } from '../core/text.js';

// What an agent is told when its session starts. It is read on every turn, so it is short.

const INTRODUCTION = 'This repository uses plangate (`gate`), which accepts only planned, tested and signed changes.';

const words = (items: string[]) => listed(items.map(shellWord), 40);

/** `goal` is known under `gate work`, which also commits and signs. */
export function briefingForChange(change: Change, goal: string | undefined): string[] {
  const { displayName, plan, contract } = change;
  return [
    INTRODUCTION,
    `You are on ${displayName}. The goal: ${plan.goal}`,
    `Change only these files, also through the shell: ${words(plan.files.map(({ path }) => path))}`,
    ...(mayAmend(change) ? ['To change another file, first run `gate amend --file PATH`.'] : []),
    ...testRules(contract, [plan.test_command]),
    howToFinish(goal),
  ];
}

export function briefingBeforePlan(
  policy: Policy,
  { goal, contractName, onAgentBranch }: { goal?: string; contractName: string; onAgentBranch: boolean },
): string[] {
  const contract = chosenContract(policy, contractName);
  const test = contract.tests.length > 1 ? ' --test COMMAND' : '';
  const start = `gate start ${goal ? shellWord(goal) : '"GOAL"'} ${onAgentBranch ? '--here' : '--switch'}${test}`;
  return [
    INTRODUCTION,
    ...(goal ? [`The goal: ${goal}`] : []),
    `Before your first edit, name every file that you will write or delete: \`${start} --file PATH...\`.`,
    ...(onAgentBranch ? [] : ['That switches this checkout to a new agent branch.']),
    `A plan may name up to ${counted(contract.maxFiles, 'file')} that match: ${words(contract.paths)}`,
    ...(contract.reviewPaths.length > 0
      ? [`These may be named too, but wait for a person: ${words(contract.reviewPaths)}`]
      : []),
    ...testRules(contract, contract.tests),
    howToFinish(goal),
  ];
}

function testRules({ cwd, failFirst, results }: Contract, tests: string[]): string[] {
  return [
    `Test with: ${tests.join(', or ')}${cwd ? ` (in ${cwd})` : ''}`,
    ...(failFirst ? ['A test must fail without your change, and pass with it.'] : []),
    ...(results
      ? ['Tests that pass now must still pass as they are written now. Do not delete, skip or weaken one.']
      : []),
  ];
}

const howToFinish = (goal: string | undefined) =>
  goal === undefined
    ? "To finish, run `gate attest --commit`. If your shell may not write to .git, use the gate's MCP tools."
    : 'Check your work with `gate attest --dry-run --commit`. When you exit, gate commits, tests and signs it.';
