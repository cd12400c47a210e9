import { diffOfPlan } from '../../changes/plans/diff.js';
import { type PlanOptions, readPlanFile, validPlan } from '../../changes/plans/validate.js';
import { type Report, report } from '../../core/findings.js';
import type { Plan } from '../../core/generated/types.js';
import type { Parsed } from '../../core/input/document.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';

export type CheckResult = Report<{ target: string; plan: Plan; diff: string }>;

/** Validates a plan, given as a value or as the name of a file. */
export async function check(context: Context, source: Parsed | string, options: PlanOptions): Promise<CheckResult> {
  const document = typeof source === 'string' ? await readPlanFile(context, source) : source;
  const target = await loadTarget(context.repository, options);
  const valid = await validPlan(context, target, document, options);
  return report({}, { target: target.name, plan: valid.plan, diff: await diffOfPlan(context.repository, valid) });
}
