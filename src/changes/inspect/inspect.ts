import { isEvidence } from '../../core/evidence/files.js';
import { expectedFindings, type Report, refusal, report } from '../../core/findings.js';
import type { ChangeSummary, TestsClaim } from '../../core/generated/types.js';
import { judgeInspection } from '../../core/judge/inspection.js';
import type { ForgeReview } from '../../core/judge/rules/forge-review.js';
import type { TestSession } from '../../core/judge/runs.js';
import { withPolicy } from '../../facts/target/policy.js';
import { isShallow, mergeBasesOf } from '../../git/read/history.js';
import { automaticMerges } from '../../git/read/merge-tree.js';
import type { Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { noteOnUnreadResults } from '../../setup/runners.js';
import { sessionFor, type TestingContext } from '../../testing/shards.js';
import { contractsFor, type Overrides } from './settings.js';

export type InspectResult = Report<{
  target: string;
  commit: string;
  tests?: TestsClaim;
  inspected: ChangeSummary;
}>;

export interface Asked extends Overrides {
  forge: ForgeReview;
  /** Nothing that earlier runs on this machine have shown is used, and the contract says whether a review counts. */
  isRequiredCheck?: boolean;
}

/** Null where the target has none. One that can't be read is a fault. */
export const policyIfAny = (repository: Repository, target: Revision) =>
  withPolicy(repository, target).then(
    ({ policy }) => policy,
    (error: unknown) => expectedFindings(error, ['policy-missing']) && null,
  );

/** Tests the merge of any commit with the target, by the target's settings. */
export async function inspectRevision(
  context: TestingContext,
  target: Revision,
  head: Revision,
  asked: Asked,
): Promise<InspectResult> {
  const { repository } = context;
  const [policy, { baseCommit, edits, conflicts }] = await Promise.all([
    policyIfAny(repository, target),
    comparisonOf(repository, target, head),
  ]);
  const paths = edits.map(({ path }) => path);
  const contracts =
    edits.length > 0 ? await contractsFor(context, { commit: target.commit, policy }, paths, asked) : {};
  const sessions: TestSession[] = [];
  for (const [name, contract] of Object.entries(contracts)) {
    for (const [index, command] of contract.tests.entries()) {
      const checks = index === 0 ? contract.checks : [];
      const session = await sessionFor(context, {
        // Any one of the commands may bring the proof.
        settings: { ...contract, failFirst: false, checks: policy ? checks : [] },
        tentativeChecks: policy ? [] : checks,
        command,
        baseCommit,
        baseBranch: target.branch,
        edits,
        compares: contract.results !== undefined,
        mayRemember: !asked.isRequiredCheck && !process.env.CI,
        messagePrefix: '',
      });
      sessions.push(
        contract.results ? session : { ...session, notes: [...session.notes, noteOnUnreadResults(name, undefined)] },
      );
    }
  }
  const { name, commit } = head;
  const verdict = judgeInspection({
    name,
    commit,
    forge: asked.forge,
    isRequiredCheck: Boolean(asked.isRequiredCheck),
    policy,
    contracts,
    edits,
    conflicts,
    sessions,
  });
  return report(verdict, { target: target.name, commit, tests: verdict.summary.tests, inspected: verdict.summary });
}

/** The target and its merge with the head. If they conflict, their merge base and the head. */
async function comparisonOf(repository: Repository, target: Revision, head: Revision) {
  const { objects, differ } = repository;
  const [shared] = await mergeBasesOf(repository, target.commit, [head.commit]);
  if (shared === undefined && isShallow(repository))
    throw refusal('history-incomplete', `this shallow clone does not show where ${head.name} left ${target.name}`);
  const [merge] = shared === target.commit ? [] : await automaticMerges(repository, [[target.commit, head.commit]]);
  const baseCommit = merge?.tree ? target.commit : (shared ?? target.commit);
  const changes = await differ.between(
    (await objects.commit(baseCommit)).tree,
    merge?.tree ?? (await objects.commit(head.commit)).tree,
  );
  return { baseCommit, edits: changes.filter(({ path }) => !isEvidence(path)), conflicts: merge?.conflicts ?? [] };
}
