import { branchOf, planPathOf } from '../../core/evidence/files.js';
import { type Report, refuseIfAny, report } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import { sha256 } from '../../core/git/objects.js';
import { summarise } from '../../core/judge/summary.js';
import type { Write } from '../../core/plan/plan.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Repository } from '../../git/repository.js';
import { makeCommit, requireIdentity, storeBlob, storeFile, treeWith } from '../../git/write/commits.js';
import { baseToRecord, newId, publishChange, requireFreeName } from '../../steps/branches/create.js';
import type { Context } from '../../steps/context.js';
import { judgeBranch } from '../../steps/judging/standing.js';
import {
  contractNameIn,
  type PlanOptions,
  planFromModel,
  readPlanFile,
  requireContent,
  validPlan,
} from '../../steps/plans/validate.js';
import { signingKeyFor, storeReceipt, test } from '../../steps/sign-change.js';
import { stopIfInterrupted } from '../../system/request.js';

export interface RunOptions extends PlanOptions {
  name?: string;
  keep?: boolean;
}

/** The whole pipeline. Until its last step it has made nothing but unreferenced objects. */
export async function run(
  context: Context,
  source: { goal: string } | { file: string },
  options: RunOptions,
): Promise<Report> {
  const { repository } = context;
  const target = await loadTarget(repository, options);
  // A hostile plan is reported whatever else is wrong; a model is not asked until all else is right.
  const given =
    'file' in source && requireContent(await validPlan(context, target, await readPlanFile(source.file), options));
  const goal = given ? given.plan.goal : 'goal' in source ? source.goal : '';
  const id = options.name ?? newId(goal);
  const key = signingKeyFor(target, contractNameIn(options));
  await requireIdentity(repository);
  await requireFreeName(repository, target, id);
  const { plan, stored, writes, contract, contractName, notes } =
    given || (await planFromModel(context, target, goal, options));

  const edits = await storeWrites(repository, writes);
  const baseCommit = target.commit;
  const tested = await test(context, {
    contract,
    baseCommit,
    edits,
    testCommand: plan.test_command,
    failFirst: contract.failFirst,
  });
  const claim = { id, contract: contractName, planSha256: sha256(stored), baseCommit, changes: edits };
  const evidence = [
    await storeFile(repository, planPathOf(id), stored),
    await storeReceipt(repository, claim, tested, key),
  ];
  const commit = await makeCommit(
    repository,
    await treeWith(repository, target.tree, [...edits, ...evidence]),
    [baseCommit],
    plan.goal,
  );

  const judgement = await judgeBranch(repository, target, { name: branchOf(id), commit });
  refuseIfAny(judgement.findings);
  await stopIfInterrupted();
  const published = await publishChange(repository, {
    id,
    commit,
    base: await baseToRecord(repository, target, options.base),
    keep: options.keep,
  });
  return report({
    ...published,
    notes: [...notes, ...tested.notes, ...judgement.notes, ...published.notes],
    target: target.name,
    changes: summarise(judgement, commit),
  });
}

async function storeWrites(repository: Repository, writes: Write[]): Promise<PathChange[]> {
  const edits: PathChange[] = [];
  for (const { bytes, ...change } of writes) {
    if (change.before === change.after) continue;
    if (bytes) await storeBlob(repository, bytes);
    edits.push(change);
  }
  return edits;
}
