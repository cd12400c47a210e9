import { type Report, refusal, report } from '../../core/findings.js';
import type { ChangeRange } from '../../core/git/commit-graph.js';
import { isStale, type Judgement, statusOf } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { unplannedAgentWork } from '../../facts/agent-work.js';
import { changesIn, judgeSpan } from '../../facts/range.js';
import { type Target, withPolicy } from '../../facts/target/policy.js';
import { resolveTarget } from '../../facts/target/target.js';
import type { CommitRange } from '../../git/read/history.js';
import { resolveRevision } from '../../git/read/revision.js';
import type { Context } from '../../steps/context.js';
import { combined } from '../../steps/judging/result.js';
import { stopIfInterrupted } from '../../system/request.js';

/** Judged side by side, to keep git's pipes full. */
const BATCH = 50;

export interface Inspection {
  range: CommitRange;
  strict?: boolean;
  /** For changes that are not yet on this target. Without it, each answers to the policy of its day. */
  current?: Target;
  /** Sees each judgement before it is reduced to a summary. */
  onJudged?(judgement: Judgement): void;
}

/** Re-verifies the changes that have landed. */
export async function audit(
  context: Context,
  range: string | undefined,
  options: { base?: string; strict?: boolean },
): Promise<Report> {
  const { repository } = context;
  const [from, to, ...extra] = range?.includes('..') ? range.split('..') : [undefined, range];
  if (extra.length > 0 || range?.includes('...')) throw refusal('usage', 'a range is REV, or FROM..TO');
  const tip = to ? await resolveRevision(repository, to) : await resolveTarget(repository, options);
  const exclude = from ? [(await resolveRevision(repository, from)).commit] : [];
  const result = await inspect(context, { range: { include: [tip.commit], exclude }, strict: options.strict });
  if (range === undefined && result.changes?.length === 0) await withPolicy(repository, tip);

  const findings = result.findings.map((found) => ({
    ...found,
    hint: 'it has landed: have a person review it, and revert it if need be.',
  }));
  return report({ ...result, findings, notes: [], target: tip.name });
}

/** Judges every change in a range. The other commits are people's work: counted, not judged. */
export async function inspect({ repository, tick }: Context, inspection: Inspection): Promise<Report> {
  const { range, strict, current, onJudged } = inspection;
  const history = await changesIn(repository, range);
  const reports: Report[] = [];
  for (let done = 0; done < history.spans.length; done += BATCH) {
    tick(`Judging change ${done + 1} of ${history.spans.length}`);
    await stopIfInterrupted();
    const judgeOne = async (span: ChangeRange) => {
      const judgement = await judgeSpan(repository, history, span, current);
      onJudged?.(judgement);
      return reportOfSpan(span, judgement, strict);
    };
    reports.push(...(await Promise.all(history.spans.slice(done, done + BATCH).map(judgeOne))));
  }
  if (current) reports.push(report({ findings: await unplannedAgentWork(repository, history, current) }));
  return { ...combined(reports), otherCommits: history.others.length };
}

function reportOfSpan({ id, last }: ChangeRange, judgement: Judgement, strict = false): Report {
  const findings = judgement.findings.map((found) => ({ ...found, commit: found.commit ?? last.id }));
  const status = statusOf(judgement);
  const changes = [{ ...summarise(judgement, last.id)[0], id, commit: last.id, status }];
  if (strict) return report({ findings, notes: judgement.notes, changes });
  return report({
    findings: findings.filter((found) => !isStale(found)),
    notes: [...judgement.notes, ...findings.filter(isStale)],
    changes,
  });
}
