import { baseToRecord, createChangeBranch, newId, requireFreeName } from '../../changes/branches/create.js';
import { planFromModel } from '../../changes/plans/from-model.js';
import {
  contractNameIn,
  type PlanOptions,
  readPlanFile,
  requireContent,
  validPlan,
} from '../../changes/plans/validate.js';
import { requireAcceptedAsSigned, signerFor, testAndSign } from '../../changes/sign/receipt.js';
import { branchOf, planPathOf } from '../../core/evidence/files.js';
import { type Report, report } from '../../core/findings.js';
import type { ChangeSummary, PathChange } from '../../core/generated/types.js';
import { summarise } from '../../core/judge/summary.js';
import type { Write } from '../../core/plan/plan.js';
import { notesOnRenamedTarget } from '../../facts/target/renamed.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import type { Repository } from '../../git/repository.js';
import {
  composeMessage,
  makeCommit,
  requireIdentity,
  storeBlobs,
  storeFile,
  treeWith,
} from '../../git/write/commits.js';

export interface RunOptions extends PlanOptions {
  name?: string;
  keep?: boolean;
  message?: string;
}

export type RunResult = Report<{
  id: string;
  branch: string;
  commit: string;
  worktree?: string;
  target: string;
  changes: ChangeSummary[];
}>;

/** The whole pipeline. Until its last step it has made nothing but unreferenced objects. */
export async function run(
  context: Context,
  source: { goal: string } | { file: string },
  options: RunOptions,
): Promise<RunResult> {
  const { repository } = context;
  const target = await loadTarget(repository, options);
  // A hostile plan is reported whatever else is wrong; a model is not asked until all else is right.
  const given =
    'file' in source &&
    requireContent(await validPlan(context, target, await readPlanFile(context, source.file), options));
  const goal = given ? given.plan.goal : 'goal' in source ? source.goal : '';
  const id = options.name ?? newId(goal);
  const signer = signerFor(target, contractNameIn(options));
  await requireIdentity(repository);
  await requireFreeName(repository, target, id);
  const valid = given || (await planFromModel(context, target, goal, options));

  const edits = await storeWrites(repository, valid.writes);
  const tested = await testAndSign(
    context,
    target,
    { ...valid, id, planBytes: valid.stored, baseCommit: target.commit, edits },
    signer,
  );
  const evidence = [await storeFile(repository, planPathOf(id), valid.stored), tested.receipt];
  const tree = await treeWith(repository, target.tree, [...edits, ...evidence]);
  const message = await composeMessage(repository, target.policy.commits, valid.plan.goal, options.message);
  const commit = await makeCommit(repository, tree, [target.commit], message);

  const verdict = await requireAcceptedAsSigned(context, target, { name: branchOf(id), branch: branchOf(id), commit });
  const renamed = await notesOnRenamedTarget(repository, target, options.base);
  const base = await baseToRecord(repository, target, options.base);
  const { notes, ...created } = await createChangeBranch(repository, { id, commit, base, keep: options.keep });
  return report(
    {
      notes: [...renamed, ...valid.notes, ...tested.notes, ...verdict.notes, ...notes],
    },
    { ...created, target: target.name, changes: summarise(verdict, commit) },
  );
}

async function storeWrites(repository: Repository, writes: Write[]): Promise<PathChange[]> {
  const changing = writes.filter(({ before, after }) => before !== after);
  await storeBlobs(
    repository,
    changing.flatMap(({ bytes }) => (bytes ? [bytes] : [])),
  );
  return changing.map(({ bytes: _bytes, ...change }) => change);
}
