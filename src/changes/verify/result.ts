import { type Finding, type Report, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { summarise } from '../../core/judge/summary.js';
import type { Verdict } from '../../core/judge/verdict.js';
import { MIB } from '../../core/limits.js';
import { idOf, kindOf } from '../../core/objects/file-state.js';
import { shorten } from '../../core/text.js';
import type { Repository } from '../../git/repository.js';

const MAX_DIFFS = 3;

export type JudgedChange = Report<{ changes: ChangeSummary[] }>;

/** A change as it stands at one commit of its branch. */
export type ChangeResult = Report<{
  id: string;
  branch?: string;
  commit: string;
  target: string;
  changes: ChangeSummary[];
}>;

/** A verdict as a result. A file that departs from its plan comes with a diff that shows how. */
export async function resultOfVerdict(repository: Repository, verdict: Verdict, commit: string): Promise<JudgedChange> {
  const departing = verdict.findings.filter(({ code }) => code === 'content-mismatch').slice(0, MAX_DIFFS);
  const findings = await Promise.all(
    verdict.findings.map((found) => (departing.includes(found) ? withDiff(repository, verdict, found) : found)),
  );
  return report({ findings, notes: verdict.notes }, { changes: summarise(verdict, commit) });
}

async function withDiff({ objects }: Repository, { change }: Verdict, found: Finding): Promise<Finding> {
  const planned = change?.writes.find(({ path }) => path === found.path);
  const state = change?.edits.find(({ path }) => path === found.path)?.after;
  const actual = state && kindOf(state) === 'file' && (await objects.blobWithin(idOf(state), MIB));
  if (!planned || !actual) return found;
  const { unifiedDiff } = await import('../../core/plan/diff.js');
  const diff = unifiedDiff([{ path: planned.path, before: planned.bytes, after: actual }]);
  return { ...found, excerpt: shorten(diff.trimEnd(), 2000) };
}
