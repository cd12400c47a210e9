import { branchOf, isChangeId } from '../../core/evidence/files.js';
import { type Report, refusal, report } from '../../core/findings.js';
import type { Judgement } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { quote } from '../../core/text.js';
import { changesIn, judgeSpan } from '../../facts/range.js';
import { loadTarget } from '../../facts/target/target.js';
import { contains } from '../../git/read/history.js';
import { findRevision, resolveRevision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import type { Context } from '../../steps/context.js';
import { standingOf } from '../../steps/judging/standing.js';

/** One receipt, once its signature holds. What `verify` would refuse besides comes as notes. */
export async function show({ repository }: Context, rev: string, options: { base?: string }): Promise<Report> {
  const { judgement, commit } = await findChange(repository, rev, options.base);
  const { signed, findings, notes } = judgement;
  const changes = summarise(judgement, commit);
  if (!signed) return report({ findings, changes });
  return report({
    notes: [...findings, ...notes],
    id: changes[0]?.id,
    changes,
    receipt: signed.statement,
    envelope: signed.envelope,
  });
}

/** `rev` is a branch, a commit, or the id of a change, open or landed. */
async function findChange(
  repository: Repository,
  rev: string,
  base?: string,
): Promise<{ judgement: Judgement; commit: string }> {
  const named = (await findRevision(repository, rev)) ?? (await findRevision(repository, branchOf(rev)));
  const head = named ?? (isChangeId(rev) ? undefined : await resolveRevision(repository, rev));
  const target = await loadTarget(repository, { base, branch: head?.branch, head: head?.commit });
  if (head && !(await contains(repository, target.commit, head.commit))) {
    return { judgement: (await standingOf(repository, target, head)).judgement, commit: head.commit };
  }
  const history = await changesIn(repository, { include: [(head ?? target).commit], exclude: [] });
  const span = history.spans.findLast(({ id }) => head !== undefined || id === rev);
  if (span) return { judgement: await judgeSpan(repository, history, span), commit: span.last.id };
  const hint = '`gate list` shows the open changes, and `gate audit` those that have landed.';
  throw head
    ? refusal('plan-missing', `${head.name} holds no change`, { hint })
    : refusal('usage', `${quote(rev)} is no branch, commit or change here`, { hint });
}
