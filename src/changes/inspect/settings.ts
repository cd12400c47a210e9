import { refusal } from '../../core/findings.js';
import { splitCommand } from '../../core/policy/command.js';
import { type Contract, chosenContract, POLICY_FILES, type Policy } from '../../core/policy/policy.js';
import { contractsTouchedBy } from '../../core/policy/projects.js';
import { quote } from '../../core/text.js';
import type { Context } from '../../git/context.js';
import { validPolicy } from '../../setup/policy-file.js';
import { askOfCommit } from '../../setup/project.js';
import { findProjects, nearestProjectFolder, projectAt } from '../../setup/projects.js';
import { resultsFor } from '../../setup/runners.js';
import { starterContracts, WORK_CONTRACT } from '../../setup/starter-policy.js';

export interface Overrides {
  contract?: string;
  test?: string;
  probe?: number;
}

/** The contracts to test these paths under: the policy's, or those that `init` would write for the target's commit. */
export async function contractsFor(
  context: Context,
  target: { commit: string; policy: Policy | null },
  paths: string[],
  { contract: name, test, probe }: Overrides,
): Promise<Record<string, Contract>> {
  const { repository } = context;
  const problem = test === undefined ? undefined : splitCommand(test).problem;
  if (problem) throw refusal('usage', `the test command ${problem}`, { hint: 'correct --test.' });
  const root = repository.paths.root ?? repository.paths.commonDir;
  const policy = target.policy ?? (await starterFor(context, target.commit, root, test));
  const chosen = name === undefined ? contractsTouchedBy(policy, paths) : { [name]: chosenContract(policy, name) };
  const contracts: Record<string, Contract> = {};
  for (const [key, contract] of Object.entries(chosen).slice(0, test === undefined ? undefined : 1)) {
    const tests = test === undefined ? contract.tests : [test];
    const runner =
      test &&
      (await askOfCommit(repository, target.commit, root, (project) =>
        resultsFor(projectAt(project, contract.cwd ?? ''), tests),
      ));
    const results = runner || contract.results;
    if (!results && !target.policy) {
      throw refusal('results-unread', `gate can't tell which test runner ${quote(tests[0])} starts`, {
        detail: 'It followed the package scripts, the Makefile and the shell scripts that this command names.',
        hint: 'name the runner itself, such as `gate inspect --test "npx vitest run"`.',
      });
    }
    contracts[key] = { ...contract, tests, results, probeSeconds: probe ?? contract.probeSeconds };
  }
  return contracts;
}

async function starterFor({ repository, cwd }: Context, commit: string, root: string, test: string | undefined) {
  const contracts = await askOfCommit(repository, commit, root, (project) =>
    starterContracts(findProjects(project, test ? nearestProjectFolder(project, cwd) : ''), {
      paths: [],
      tests: test ? [test] : [],
      command: 'inspect',
    }),
  );
  const policy = { version: 1, signers: [], startContract: WORK_CONTRACT, contracts };
  return validPolicy(POLICY_FILES[0], Buffer.from(JSON.stringify(policy)));
}
