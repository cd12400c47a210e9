import { isEvidence } from '../../core/evidence/files.js';
import type { LandingFacts } from '../../core/judge/facts.js';
import type { RangeRerun, Rerun } from '../../core/judge/occasions.js';
import type { RangeVerdict } from '../../core/judge/range.js';
import type { Change } from '../../core/judge/rules/plan.js';
import type { Target } from '../../facts/target/policy.js';
import { sessionFor, type TestingContext } from '../../testing/shards.js';
import { testJobOf } from '../test-job.js';

/** Runs each change's test and checks on the merge with the target. It needs no key. */
export async function rerunOnMerge(
  context: TestingContext,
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
  for (const change of distinct.values()) {
    const job = testJobOf({ ...change, baseCommit: target.commit, edits }, target, asks, messagePrefix);
    sessions.push(await sessionFor(context, job));
  }
  return sessions;
}

/**
 * A range also holds people's commits, which may change tests as they like. So each change proves itself on the
 * commit that it builds on, and the merge of them all only has to pass.
 */
export async function rerunRange(
  context: TestingContext,
  target: Target,
  landing: LandingFacts,
  found: RangeVerdict['mayRerun'],
): Promise<RangeRerun> {
  const ofChanges = new Map<string, Rerun>();
  for (const { commit, change } of landing.merged ? found.filter(({ change: { contract } }) => contract.results) : []) {
    const job = testJobOf(
      { ...change, baseCommit: change.base.commit },
      target,
      'rerun',
      `for the change ${change.id}, `,
    );
    ofChanges.set(commit, [await sessionFor(context, job)]);
  }
  const onMerge = await rerunOnMerge(
    context,
    target,
    landing,
    found.map(({ change }) => change),
    'passing',
  );
  return { landing, ofChanges, onMerge };
}
