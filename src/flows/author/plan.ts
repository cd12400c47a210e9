import { accessSync, constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { diffOfPlan } from '../../changes/plans/diff.js';
import { omissionNotes, planFromModel, questionFor } from '../../changes/plans/from-model.js';
import type { PlanOptions } from '../../changes/plans/validate.js';
import { type Report, report } from '../../core/findings.js';
import type { Plan } from '../../core/generated/types.js';
import { toJson } from '../../core/text.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';

export type PlanResult = Report<{ target: string; file: string; plan: Plan; diff: string }>;
export type PromptResult = Report<{ prompt: string; request?: { url: string; body: object } }>;

/** One model call. `output` is written only if the plan is valid; `-` leaves that to the caller. */
export async function makePlan(
  context: Context,
  goal: string,
  options: PlanOptions & { output: string },
): Promise<PlanResult> {
  const { output: file } = options;
  const target = await loadTarget(context.repository, options);
  if (file !== '-') accessSync(dirname(file), constants.W_OK);
  const valid = await planFromModel(context, target, goal, options);
  const diff = await diffOfPlan(context.repository, valid);
  if (file !== '-') writeFileSync(file, toJson(valid.plan));
  return report({ notes: valid.notes }, { target: target.name, file, plan: valid.plan, diff });
}

export async function printPrompt(context: Context, goal: string, options: PlanOptions): Promise<PromptResult> {
  const question = await questionFor(context, await loadTarget(context.repository, options), goal, options);
  const { requestFor } = await import('../../model/ask.js');
  return report({ notes: omissionNotes(question) }, { prompt: question.prompt, request: requestFor(question) });
}
