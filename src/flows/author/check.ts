import { accessSync, constants, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Report, report } from '../../core/findings.js';
import { idOf } from '../../core/git/file-state.js';
import type { Parsed } from '../../core/input/document.js';
import { LIMITS } from '../../core/limits.js';
import { type FileVersions, unifiedDiff } from '../../core/plan/diff.js';
import { contractSchema, type JsonSchema } from '../../core/policy/contract-schema.js';
import { chosenContract } from '../../core/policy/policy.js';
import { toJson } from '../../core/text.js';
import { teamSchemaOf } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Repository } from '../../git/repository.js';
import type { Context } from '../../steps/context.js';
import {
  contractNameIn,
  omissionNotes,
  type PlanOptions,
  planFromModel,
  questionFor,
  type ValidPlan,
  validPlan,
} from '../../steps/plans/validate.js';

export async function schemaOf({ repository }: Context, options: PlanOptions): Promise<JsonSchema> {
  const target = await loadTarget(repository, options);
  const contract = chosenContract(target.policy, contractNameIn(options));
  return contractSchema(contract, await teamSchemaOf(repository, target, contract));
}

export async function check(context: Context, document: Parsed, options: PlanOptions): Promise<Report> {
  const target = await loadTarget(context.repository, options);
  const valid = await validPlan(context, target, document, options);
  return report({ target: target.name, plan: valid.plan, diff: await diffOf(context.repository, valid) });
}

/** One model call. `output` is written only if the plan is valid; `-` leaves that to the caller. */
export async function makePlan(
  context: Context,
  goal: string,
  options: PlanOptions & { output: string },
): Promise<Report> {
  const { output: file } = options;
  const target = await loadTarget(context.repository, options);
  if (file !== '-') accessSync(dirname(file), constants.W_OK);
  const valid = await planFromModel(context, target, goal, options);
  const diff = await diffOf(context.repository, valid);
  if (file !== '-') writeFileSync(file, toJson(valid.plan));
  return report({ notes: valid.notes, target: target.name, file, plan: valid.plan, diff });
}

export async function printPrompt(context: Context, goal: string, options: PlanOptions): Promise<Report> {
  const question = await questionFor(context, await loadTarget(context.repository, options), goal, options);
  const { requestFor } = await import('../../model/ask.js');
  return report({ notes: omissionNotes(question), prompt: question.prompt, request: requestFor(question) });
}

async function diffOf({ objects }: Repository, { writes }: ValidPlan): Promise<string> {
  const files: FileVersions[] = [];
  let bytesLeft = LIMITS.replacedBytes;
  for (const { path, before, after, bytes } of writes) {
    if (before === after) continue;
    const old = before === null ? null : await objects.blobWithin(idOf(before), bytesLeft);
    bytesLeft -= old?.length ?? 0;
    files.push({ path, before: old === undefined ? Buffer.from('(too large to show)\n') : old, after: bytes });
  }
  return unifiedDiff(files);
}
