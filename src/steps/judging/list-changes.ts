import { idOfBranch } from '../../core/evidence/files.js';
import { expectedFindings } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { summarise } from '../../core/judge/summary.js';
import type { Verdict } from '../../core/judge/verdict.js';
import { POLICY_CODES, type Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { contains } from '../../git/read/history.js';
import { localBranchOf } from '../../git/read/refs.js';
import type { Revision } from '../../git/read/revision.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { landedChangeOf, standingOf } from './standing.js';

/** The local agent branches and their state. It reports; it does not refuse. */
export async function listChanges(repository: Repository, { policy }: Target, base?: string): Promise<ChangeSummary[]> {
  const worktrees = await listWorktrees(repository);
  const changes: ChangeSummary[] = [];
  for (const [ref, commit] of (await repository.branches()).commits) {
    const branch = localBranchOf(ref);
    if (branch === undefined || !isAgentBranch(branch, policy)) continue;
    const worktree = worktrees.find((candidate) => candidate.branch === branch)?.path;
    changes.push({ ...(await summaryOf(repository, { name: branch, branch, commit }, base)), branch, worktree });
  }
  return changes;
}

async function summaryOf(repository: Repository, head: Revision, base?: string): Promise<ChangeSummary> {
  const { name: branch, commit } = head;
  const named = { id: idOfBranch(branch), commit };
  try {
    const target = await loadTarget(repository, { base, branch, head: commit });
    const landed = (await contains(repository, target.commit, commit)) && (await landedChangeOf(repository, head));
    if (landed) return { id: landed, commit, status: 'landed' };
    const { verdict, isSquashed } = await standingOf(repository, target, head);
    return { ...named, ...summarise(verdict, commit)[0], ...(isSquashed ? { status: 'landed' } : progressOf(verdict)) };
  } catch (error) {
    const reasons = expectedFindings(error, [...POLICY_CODES, 'too-large']).map(({ code }) => code);
    return { ...named, status: 'refused', reasons };
  }
}

function progressOf({ status, reasons }: Verdict): Pick<ChangeSummary, 'status' | 'reasons'> {
  const isUnfinished =
    reasons.length > 0 && reasons.every((code) => code === 'receipt-missing' || code === 'empty-change');
  return isUnfinished ? { status: 'open', reasons: [] } : { status, reasons: [...reasons] };
}
