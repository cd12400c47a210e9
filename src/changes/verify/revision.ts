import { note, type Report, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { classifyBranch } from '../../core/judge/branch.js';
import { judgeRange } from '../../core/judge/range.js';
import type { ForgeApproval, ForgeReview } from '../../core/judge/rules/forge-review.js';
import { allOf } from '../../core/judge/verdict.js';
import { matchingNames } from '../../core/policy/globs.js';
import { landingOf } from '../../facts/landing.js';
import { changesIn, rangeFacts } from '../../facts/range.js';
import type { Target } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { contains } from '../../git/read/history.js';
import { plainBranchName, type Revision, resolveRevision } from '../../git/read/revision.js';
import { judgeForMerge } from './merge.js';
import { rerunRange } from './rerun.js';
import { resultOfVerdict } from './result.js';

export interface VerifyOptions {
  base?: string;
  branch?: string;
  agentsOnly?: boolean;
  rerun?: boolean;
  strict?: boolean;
}

type Judging = VerifyOptions & { forge: ForgeReview };

export type VerifyResult = Report<{
  changes: ChangeSummary[];
  /** On a person's branch: how many commits belong to no change. */
  otherCommits?: number;
  target: string;
  /** False when there was nothing to judge. */
  gated: boolean;
  /** On a branch that the policy lists under `inspect`. */
  inspected?: ChangeSummary;
}>;

/** The control before a merge, for the command and for the action. */
export async function verifyRevision(
  context: Context,
  rev: string,
  asked: VerifyOptions,
  approval: ForgeApproval | null | 'unseen',
): Promise<VerifyResult> {
  const { repository } = context;
  const given = await resolveRevision(repository, rev);
  const options: Judging = { ...asked, forge: approval === 'unseen' ? approval : { head: given.commit, approval } };
  const branch = options.branch ? await plainBranchName(repository, options.branch) : given.branch;
  const head = { ...given, branch, name: options.branch ? `${branch}` : given.name };
  const target = await loadTarget(repository, { base: options.base, branch, head: head.commit });
  // Both names count: `agent/x` is an agent's even where a remote happens to be called `agent`.
  const { holds } = classifyBranch([branch, options.branch || undefined], target.policy, 'agent');
  const result = await (options.agentsOnly && holds === 'range' ? verifyRange : verifyChange)(
    context,
    target,
    head,
    options,
  );
  if (holds !== 'range' || !matchingNames(target.policy.inspect)(branch ?? '')) return result;
  const { ok: _ok, findings, notes, ...fields } = result;
  if (!options.rerun)
    return report(
      {
        findings,
        notes: [
          ...notes,
          note('not-inspected', `the policy asks for ${head.name} to be inspected, and no test was run`),
        ],
      },
      fields,
    );
  const { inspectRevision } = await import('../inspect/inspect.js');
  const inspection = await inspectRevision(context, target, head, { isRequiredCheck: true, forge: options.forge });
  return report(allOf([result, inspection]), { ...fields, gated: true, inspected: inspection.inspected });
}

async function verifyChange(context: Context, target: Target, head: Revision, options: Judging): Promise<VerifyResult> {
  const { repository } = context;
  const rerun = options.rerun ? 'always' : 'never';
  const { verdict } = await judgeForMerge(context, target, head, {
    strict: Boolean(options.strict),
    rerun,
    forge: options.forge,
  });
  return { ...(await resultOfVerdict(repository, verdict, head.commit)), target: target.name, gated: true };
}

/** A person's branch or a merge queue: only the changes in it are judged. */
async function verifyRange(context: Context, target: Target, head: Revision, options: Judging): Promise<VerifyResult> {
  const { repository } = context;
  const history = await changesIn(repository, { include: [head.commit], exclude: [target.commit] });
  const facts = await rangeFacts(repository, target, head.name, history);
  const occasion = { name: 'merge', strict: Boolean(options.strict), forge: options.forge } as const;
  let verdict = judgeRange(facts, { ...occasion, rerun: null });
  if (options.rerun && verdict.mayRerun.length > 0) {
    const behind = !(await contains(repository, head.commit, target.commit));
    const landing = await landingOf(repository, target, head.commit, behind);
    verdict = judgeRange(facts, {
      ...occasion,
      rerun: await rerunRange(context, target, landing, verdict.mayRerun),
    });
  }
  const { changes, gated } = verdict;
  return report(verdict, { changes, otherCommits: history.others.length, gated, target: target.name });
}
