import { isEvidence } from '../../core/evidence/files.js';
import type { LandingFacts } from '../../core/judge/facts.js';
import type { Rerun } from '../../core/judge/occasions.js';
import type { Change } from '../../core/judge/rules/plan.js';
import type { Target } from '../../facts/target/policy.js';
import type { Context } from '../context.js';
import { runContractTests } from './run-tests.js';

/** Runs each change's test and checks on the merge with the target. It needs no key. */
export async function rerunOnMerge(
  context: Context,
  target: Target,
  { merged }: LandingFacts,
  changes: Change[],
  asks: 'rerun' | 'passing',
): Promise<Rerun> {
  if (!merged) return [];
  const edits = merged.changes.filter(({ path }) => !isEvidence(path));
  const messagePrefix = `on the merge with ${target.name}, `;
  const distinct = new Map(changes.map((change) => [`${change.contractName} ${change.plan.test_command}`, change]));
  const sessions: Rerun = [];
  for (const { contract, plan } of distinct.values()) {
    const job = { contract, testCommand: plan.test_command, baseCommit: target.commit, edits, asks, messagePrefix };
    sessions.push(await runContractTests(context, job));
  }
  return sessions;
}
