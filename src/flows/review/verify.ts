import { isEvidence } from '../../core/evidence/files.js';
import { expectedFindings, type Finding, type Note, Refusal, type Report, report } from '../../core/findings.js';
import { isStale, judge, statusOf } from '../../core/judge/change.js';
import { conflictFindings } from '../../core/judge/rules/landing.js';
import type { Change } from '../../core/judge/rules/plan.js';
import { isAgentBranch } from '../../core/policy/policy.js';
import { factsForMerge, type Landing, landingOf } from '../../facts/branch.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import { contains } from '../../git/read/history.js';
import { plainBranchName, type Revision, resolveRevision } from '../../git/read/revision.js';
import type { Context } from '../../steps/context.js';
import { reportOf } from '../../steps/judging/result.js';
import { test } from '../../steps/sign-change.js';
import { inspect } from './audit.js';

export interface VerifyOptions {
  base?: string;
  branch?: string;
  agentsOnly?: boolean;
  rerun?: boolean;
  strict?: boolean;
}

/** The control before a merge. */
export async function verify(context: Context, rev: string, options: VerifyOptions): Promise<Report> {
  const { repository } = context;
  const given = await resolveRevision(repository, rev);
  const branch = options.branch ? await plainBranchName(repository, options.branch) : given.branch;
  const head = { ...given, branch, name: options.branch ? `${branch}` : given.name };
  const target = await loadTarget(repository, { base: options.base, branch, head: head.commit });
  // With no name to go by, it is an agent's. So is `agent/x` where a remote happens to be called `agent`.
  const isAgents =
    branch === undefined || [branch, options.branch ?? branch].some((name) => isAgentBranch(name, target.policy));
  if (options.agentsOnly && !isAgents) {
    return { ...(await verifyOthersBranch(context, target, head, options)), target: target.name };
  }
  const { result } = await verifyChange(context, target, head, {
    strict: options.strict,
    retest: options.rerun ? 'always' : 'never',
  });
  return { ...result, target: target.name, gated: true };
}

export interface Rigour {
  strict?: boolean;
  /** When to test the merge of target and head. `untested` is when the receipt is for another tree. */
  retest: 'always' | 'untested' | 'never';
}

/** V1 to V12. No code of the branch runs unless every rule but staleness holds. */
export async function verifyChange(context: Context, target: Target, head: Revision, { strict, retest }: Rigour) {
  const { repository } = context;
  const facts = { ...(await factsForMerge(repository, target, head)), strict };
  const { landing } = facts;
  const first = judge(facts, target.policy);
  const status = statusOf(first);
  const isWanted = retest === 'always' || (retest === 'untested' && (status === 'stale' || landing?.behind));
  if (!isWanted || status === 'refused' || !first.change || !landing) {
    return { result: await reportOf(repository, first, head.commit), landing };
  }
  const rerun = await testMerge(context, target, landing, [first.change]);
  const retested = rerun.findings.length === 0;
  const second = judge({ ...facts, retested }, target.policy);
  const judgement = {
    ...second,
    findings: [...rerun.findings, ...second.findings],
    notes: [...second.notes, ...rerun.notes],
  };
  return { result: markRetested(await reportOf(repository, judgement, head.commit), retested), landing };
}

/** A person's branch or a merge queue: only the changes in it are judged. */
async function verifyOthersBranch(
  context: Context,
  target: Target,
  head: Revision,
  { strict, rerun }: VerifyOptions,
): Promise<Report> {
  const { repository } = context;
  const changes: Change[] = [];
  const result = await inspect(context, {
    range: { include: [head.commit], exclude: [target.commit] },
    strict,
    current: target,
    onJudged: ({ change }) => rerun && change && changes.push(change),
  });
  const gated = Boolean(result.changes?.length) || !result.ok;
  if (changes.length === 0 || !result.findings.every(isStale)) return { ...result, gated };

  const landing = await landingOf(
    repository,
    target,
    head.commit,
    !(await contains(repository, head.commit, target.commit)),
  );
  const { findings, notes } = landing.changes
    ? await testMerge(context, target, landing, changes)
    : { findings: conflictFindings(head.name, landing), notes: [] };
  if (findings.length > 0) return report({ ...result, findings: [...findings, ...result.findings], gated });
  const kept = result.notes.filter(({ code }) => code !== 'receipt-stale');
  return markRetested(report({ ...result, findings: [], notes: [...kept, ...notes], gated }), true);
}

const TEST_FAULTS = ['test-failed', 'test-timeout', 'check-failed', 'surprise-file', 'content-mismatch'] as const;

/** Each change's test and checks, on the merge of target and head. It needs no key. */
async function testMerge(
  context: Context,
  target: Target,
  landing: Landing,
  changes: Change[],
): Promise<{ findings: Finding[]; notes: Note[] }> {
  const edits = landing.changes?.filter(({ path }) => !isEvidence(path)) ?? [];
  const distinct = new Map(changes.map((change) => [`${change.contractName} ${change.plan.test_command}`, change]));
  const notes: Note[] = [];
  try {
    for (const { contract, plan } of distinct.values()) {
      const job = { contract, baseCommit: target.commit, edits, testCommand: plan.test_command, failFirst: false };
      notes.push(...(await test(context, job)).notes);
    }
    return { findings: [], notes };
  } catch (error) {
    const findings = expectedFindings(error, TEST_FAULTS).map((found) => ({
      ...found,
      message: `on the merge with ${target.name}, ${found.message}`,
    }));
    return { findings, notes: error instanceof Refusal ? error.notes : notes };
  }
}

function markRetested(result: Report, retested: boolean): Report {
  if (!retested) return result;
  const notes = result.notes.map((found) =>
    found.code === 'behind-target' ? { ...found, hint: 'the merge has been tested here.' } : found,
  );
  return { ...result, notes, changes: result.changes?.map((change) => ({ ...change, status: 'verified', retested })) };
}
