import { branchOf, folderOf } from '../../core/evidence/files.js';
import { expectedFindings, type Report, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { type Judgement, statusOf } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { isChangeBranch } from '../../core/policy/policy.js';
import { POLICY_CODES, type Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { contains } from '../../git/read/history.js';
import { localBranchOf } from '../../git/read/refs.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import type { Context } from '../../steps/context.js';
import { standingOf } from '../../steps/judging/standing.js';

/** The local agent branches and their state. It reports; it does not refuse. */
export async function list({ repository }: Context, options: { base?: string }): Promise<Report> {
  const { policy, name } = await loadTarget(repository, options);
  const worktrees = await listWorktrees(repository);
  const changes: ChangeSummary[] = [];
  for (const [ref, commit] of (await repository.branches()).commits) {
    const branch = localBranchOf(ref);
    if (branch === undefined || !isChangeBranch(branch, policy)) continue;
    const worktree = worktrees.find((candidate) => candidate.branch === branch)?.path;
    changes.push({ ...(await stateOf(repository, branch, commit, options.base)), branch, worktree });
  }
  return report({ target: name, changes });
}

async function stateOf(repository: Repository, branch: string, commit: string, base?: string): Promise<ChangeSummary> {
  const named = { id: branch.replace(branchOf(''), ''), commit };
  try {
    const target = await loadTarget(repository, { base, branch, head: commit });
    const { judgement, isSquashed } = await standingOf(repository, target, { name: branch, commit });
    const hasLanded = isSquashed || (await isMergedInto(repository, target, named));
    const summary = { ...named, ...summarise(judgement, commit)[0] };
    return hasLanded ? { ...summary, status: 'landed' } : { ...summary, ...verdictOf(judgement) };
  } catch (error) {
    return { ...named, ...verdictOf({ findings: expectedFindings(error, [...POLICY_CODES, 'too-large']), notes: [] }) };
  }
}

/** A branch that has just been made at the target's tip is contained in it too. */
async function isMergedInto(repository: Repository, target: Target, { id, commit }: { id: string; commit: string }) {
  if (commit !== target.commit) return contains(repository, target.commit, commit);
  return (await repository.objects.stateAt(target.tree, folderOf(id))) !== undefined;
}

function verdictOf(judgement: Judgement): Pick<ChangeSummary, 'status' | 'reasons'> {
  const reasons = [...new Set(judgement.findings.map(({ code }) => code))];
  const isUnfinished =
    reasons.length > 0 && reasons.every((code) => code === 'receipt-missing' || code === 'empty-change');
  return isUnfinished ? { status: 'open', reasons: [] } : { status: statusOf(judgement), reasons };
}
