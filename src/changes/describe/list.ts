import { idOfBranch } from '../../core/evidence/files.js';
import { expectedFindings } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { dig } from '../../core/input/document.js';
import { isAgentBranch } from '../../core/judge/branch.js';
import { judgeChange } from '../../core/judge/change.js';
import type { BranchFacts } from '../../core/judge/facts.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { summarise } from '../../core/judge/summary.js';
import type { Verdict } from '../../core/judge/verdict.js';
import { shorten } from '../../core/text.js';
import { branchFacts, factsOfBranches } from '../../facts/branch.js';
import { loosePlanIn } from '../../facts/evidence/files.js';
import { isReceiptOnTarget, landedAmong, landingsOf } from '../../facts/landing.js';
import { CHANGES_AT_ONCE } from '../../facts/range.js';
import type { Target } from '../../facts/target/policy.js';
import { POLICY_CODES } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { localBranchOf } from '../../git/read/refs.js';
import type { Revision } from '../../git/read/revision.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import type { Repository } from '../../git/repository.js';
import { landedChangeOf } from './standing.js';

// Each step is taken for all the branches at once, since a git process for each would be most of the time.

const EXPECTED = [...POLICY_CODES, 'too-large'] as const;

interface Row {
  head: Revision;
  /** Once it is known. */
  summary?: ChangeSummary;
}

interface Judged {
  row: Row;
  facts: BranchFacts;
  change: Change;
}

/** The local agent branches and their state. It reports; it does not refuse. */
export async function listChanges(repository: Repository, { policy }: Target, base?: string): Promise<ChangeSummary[]> {
  const worktrees = await listWorktrees(repository);
  const rows = [...(await repository.branches()).commits].flatMap(([ref, commit]): Row[] => {
    const branch = localBranchOf(ref);
    return branch !== undefined && isAgentBranch(branch, policy) ? [{ head: { name: branch, branch, commit } }] : [];
  });
  const groups = new Map<string, { target: Target; rows: Row[] }>();
  for (const row of rows) {
    const target = await orRefused(
      row,
      loadTarget(repository, { base, branch: row.head.branch, head: row.head.commit }),
    );
    if (target && !groups.get(target.commit)?.rows.push(row)) groups.set(target.commit, { target, rows: [row] });
  }
  for (const group of groups.values())
    await settleSigned(repository, group.target, await settleUnsigned(repository, group.target, group.rows));
  return rows.flatMap(({ head: { branch }, summary }) =>
    summary ? { ...summary, branch, worktree: worktrees.find((worktree) => worktree.branch === branch)?.path } : [],
  );
}

/** Gives the signed changes, whose state depends on what has landed since. */
async function settleUnsigned(repository: Repository, target: Target, rows: Row[]): Promise<Judged[]> {
  const readers = await factsOfBranches(
    repository,
    target,
    rows.map(({ head }) => head),
  );
  const signed: Judged[] = [];
  const settle = async (row: Row, read: (() => Promise<BranchFacts>) | undefined) => {
    const { head } = row;
    const landed = !read && (await landedChangeOf(repository, head));
    if (landed)
      row.summary = { id: landed, commit: head.commit, status: 'landed', goal: await goalOf(repository, head, landed) };
    const facts = landed ? undefined : await orRefused(row, read?.() ?? branchFacts(repository, target, head));
    if (!facts) return;
    const verdict = judgeChange(facts, { name: 'list', landing: 'landed' });
    row.summary = summaryOf(head, verdict);
    if (verdict.change && verdict.signed) signed.push({ row, facts, change: verdict.change });
  };
  for (let done = 0; done < rows.length; done += CHANGES_AT_ONCE)
    await Promise.all(rows.slice(done, done + CHANGES_AT_ONCE).map((row, index) => settle(row, readers[done + index])));
  return signed;
}

async function settleSigned(repository: Repository, target: Target, signed: Judged[]): Promise<void> {
  const markLanded = ({ row }: Judged) => Object.assign(row.summary ?? {}, { status: 'landed', reasons: undefined });
  const behind: Judged[] = [];
  for (const judged of signed.filter(({ change }) => change.base.commit !== target.commit)) {
    if (judged.row.summary?.status !== 'refused' && (await isReceiptOnTarget(repository, target, judged.change)))
      markLanded(judged);
    else behind.push(judged);
  }
  const landings = await landingsOf(
    repository,
    target,
    behind.map(({ row }) => row.head.commit),
  );
  // A change that still merges as it was signed has not landed. Only for the others is history searched.
  const suspects = behind.filter(({ row, facts }, index) => {
    const wasSound = row.summary?.status !== 'refused';
    row.summary = summaryOf(row.head, judgeChange(facts, { name: 'list', landing: landings[index] ?? 'landed' }));
    return wasSound && row.summary.status === 'refused';
  });
  const landed = await landedAmong(
    repository,
    target,
    suspects.map(({ change }) => change),
  );
  suspects.filter(({ change }) => landed.includes(change)).forEach(markLanded);
}

async function goalOf(repository: Repository, { commit }: Revision, id: string): Promise<string | undefined> {
  const { tree } = await repository.objects.commit(commit);
  const goal = dig(await loosePlanIn(repository, tree, id), 'goal');
  return typeof goal === 'string' ? shorten(goal, 200) : undefined;
}

function orRefused<T>(row: Row, reading: Promise<T>): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    const reasons = expectedFindings(error, EXPECTED).map(({ code }) => code);
    row.summary = { id: idOfBranch(row.head.name), commit: row.head.commit, status: 'refused', reasons };
    return undefined;
  });
}

function summaryOf({ name, commit }: Revision, verdict: Verdict): ChangeSummary {
  const { status, reasons } = verdict;
  return { id: idOfBranch(name), commit, status, ...summarise(verdict, commit)[0], reasons: [...reasons] };
}
