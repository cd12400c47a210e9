import { type Report, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../steps/context.js';
import { listChanges } from '../../steps/judging/list-changes.js';

export type ListResult = Report<{ target: string; changes: ChangeSummary[] }>;

export async function list({ repository }: Context, options: { base?: string }): Promise<ListResult> {
  const target = await loadTarget(repository, options);
  return report({}, { target: target.name, changes: await listChanges(repository, target, options.base) });
}
