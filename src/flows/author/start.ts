import { branchOf, isChangeId, planPathOf } from '../../core/evidence/files.js';
import { type Note, type Report, refusal, refuseIfAny, report } from '../../core/findings.js';
import { summarise } from '../../core/judge/summary.js';
import { chosenContract, isAgentBranch } from '../../core/policy/policy.js';
import { listed, quote, shellWord } from '../../core/text.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { type Revision, resolveRevision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { advanceBranch } from '../../git/write/branches.js';
import { makeCommit, requireIdentity, storeFile, treeWith } from '../../git/write/commits.js';
import { recordBase, worktreePathFor } from '../../git/write/publish.js';
import { baseToRecord, newId, publishChange, requireFreeName, requireUnusedId } from '../../steps/branches/create.js';
import { lendToWorktree } from '../../steps/branches/worktree-dependencies.js';
import { type Context, repositoryPath } from '../../steps/context.js';
import { judgeBranch } from '../../steps/judging/standing.js';
import { contractNameIn, type PlanOptions, validPlan } from '../../steps/plans/validate.js';
import { stopIfInterrupted, undoDespiteInterrupt } from '../../system/request.js';
import { discard } from './discard.js';

export interface StartOptions extends PlanOptions {
  file: string[];
  test?: string;
  name?: string;
  here?: boolean;
}

/** Commits an open plan before any work, on a new branch with a worktree, or on the current one. */
export async function start(context: Context, goal: string, options: StartOptions): Promise<Report> {
  const { repository } = context;
  const head = options.here ? await resolveRevision(repository, 'HEAD') : undefined;
  const target = await loadTarget(repository, { base: options.base, branch: head?.branch, head: head?.commit });
  const files = [...new Set(options.file.map((given) => repositoryPath(context, given)))].map((path) => ({ path }));
  const document = { value: { goal, files, test_command: options.test ?? onlyTestOf(target, options) } };
  const { stored, contract } = await validPlan(context, target, document, options);

  const ownName = head?.branch?.replace(branchOf(''), '') ?? '';
  const id = options.name ?? (isChangeId(ownName) ? ownName : newId(goal));
  if (head) await requireFreshAgentBranch(repository, target, head);
  await (head ? requireUnusedId : requireFreeName)(repository, target, id);
  await requireIdentity(repository);

  const parent = await repository.objects.commit((head ?? target).commit);
  const tree = await treeWith(repository, parent.tree, [await storeFile(repository, planPathOf(id), stored)]);
  const commit = await makeCommit(repository, tree, [parent.id], goal);
  const judgement = await judgeBranch(
    repository,
    target,
    { name: head?.name ?? branchOf(id), commit },
    { stage: 'draft' },
  );
  refuseIfAny(judgement.findings);
  await stopIfInterrupted();

  // Which of several `gate.base` an existing branch was cut from is only a guess.
  const base = head && options.base === undefined ? undefined : await baseToRecord(repository, target, options.base);
  const changes = summarise(judgement, commit).map((change) => ({ ...change, status: 'open' as const }));
  if (!head?.branch) {
    const published = await publishChange(repository, { id, commit, base, keep: true });
    const notes = [...published.notes, ...(await lendOrUndo(context, id, contract.link))];
    return report({ ...published, notes, target: target.name, changes });
  }
  await advanceBranch(repository, { branch: head.branch, from: head.commit, to: commit });
  if (base) await recordBase(repository, head.branch, base);
  return report({ id, branch: head.branch, commit, target: target.name, changes });
}

/** Copying is slow, so it comes after the branch is made and its lock released. Ctrl-C must still leave nothing. */
async function lendOrUndo(context: Context, id: string, globs: string[]): Promise<Note[]> {
  if (globs.length === 0) return [];
  try {
    return await lendToWorktree(context, worktreePathFor(context.repository, id), globs);
  } catch (error) {
    await undoDespiteInterrupt(() => {
      // A read that Ctrl-C has ended would be remembered as failed.
      context.repository.forgetRefsAndSettings();
      return discard(context, id, { force: true });
    });
    throw error;
  }
}

function onlyTestOf({ policy }: Target, options: PlanOptions): string | undefined {
  const { tests } = chosenContract(policy, contractNameIn(options));
  if (tests.length === 1) return tests[0];
  throw refusal('usage', 'the contract allows several test commands', {
    hint: `choose one with --test: ${listed(tests.map(shellWord))}.`,
  });
}

async function requireFreshAgentBranch(repository: Repository, target: Target, head: Revision): Promise<void> {
  if (head.branch === undefined || !isAgentBranch(head.branch, target.policy)) {
    throw refusal(
      'usage',
      `--here needs an agent branch (${listed(target.policy.agentBranches)}), and ${quote(head.name)} is none`,
      {
        hint: 'switch to one, or leave out --here to get a new branch and worktree.',
      },
    );
  }
  const { change, findings } = await judgeBranch(repository, target, head, { stage: 'draft' });
  if (change)
    throw refusal('several-plans', `${head.name} has the plan ${change.id} already`, {
      hint: 'finish it with `gate attest`, or start on a new branch.',
    });
  // Work that came before the plan can't be covered by it. The finding says how to put the plan first.
  refuseIfAny(findings.filter(({ code, commit }) => code !== 'plan-missing' || commit !== undefined));
}
