import { type Report, report } from '../../core/findings.js';
import { idOf, kindOf } from '../../core/git/file-state.js';
import type { Judgement } from '../../core/judge/change.js';
import { summarise } from '../../core/judge/summary.js';
import { MIB } from '../../core/limits.js';
import { shorten } from '../../core/text.js';
import type { Repository } from '../../git/repository.js';

const MAX_DIFFS = 3;

/** A judgement as a result. A file that departs from its plan comes with a diff that shows how. */
export async function reportOf(repository: Repository, judgement: Judgement, commit: string): Promise<Report> {
  const { findings, notes, change } = judgement;
  for (const found of findings.filter(({ code }) => code === 'content-mismatch').slice(0, MAX_DIFFS)) {
    const planned = change?.writes.find(({ path }) => path === found.path);
    const state = change?.edits.find(({ path }) => path === found.path)?.after;
    const actual = state && kindOf(state) === 'file' && (await repository.objects.blobWithin(idOf(state), MIB));
    if (!planned || !actual) continue;
    const { unifiedDiff } = await import('../../core/plan/diff.js');
    found.excerpt = shorten(
      unifiedDiff([{ path: planned.path, before: planned.bytes, after: actual }]).trimEnd(),
      2000,
    );
  }
  return report({ findings, notes, changes: summarise(judgement, commit) });
}

export function combined(reports: Report[]): Report {
  return report({
    findings: reports.flatMap(({ findings }) => findings),
    notes: reports.flatMap(({ notes }) => notes),
    changes: reports.flatMap(({ changes = [] }) => changes),
  });
}
