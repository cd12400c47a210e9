import { type Note, Refusal, refusal } from '../../core/findings.js';
import type { Plan } from '../../core/generated/types.js';
import { type Parsed, parseJson } from '../../core/input/document.js';
import { LIMITS, tooLarge } from '../../core/limits.js';
import { checkPlan, isOpenPlan, type Write } from '../../core/plan/plan.js';
import { proposalFindings } from '../../core/plan/proposed.js';
import { type Contract, DEFAULT_CONTRACT } from '../../core/policy/policy.js';
import { toJson } from '../../core/text.js';
import { filteredWrites, planRulesFor } from '../../facts/plan-rules.js';
import type { Target } from '../../facts/target/policy.js';
import { type Context, repositoryPath } from '../../git/context.js';
import { readInput } from '../../system/input.js';

export interface PlanOptions {
  base?: string;
  contract?: string;
  only?: string[];
  context?: string[];
}

export interface ValidPlan {
  plan: Plan;
  /** As the gate stores it. */
  stored: Buffer;
  writes: Write[];
  contractName: string;
  contract: Contract;
  notes: Note[];
}

export const contractNameIn = (options: PlanOptions) => options.contract ?? DEFAULT_CONTRACT;

export async function readPlanFile({ request }: Context, file: string): Promise<Parsed> {
  const document = parseJson(await readInput(request, file, LIMITS.planBytes));
  return document.problem === undefined || file === '-' ? document : { problem: `in ${file} ${document.problem}` };
}

/** Validates a plan against the target, or throws. `shownWhole` is for a model's plan: the files that it saw. */
export async function validPlan(
  context: Context,
  target: Target,
  document: Parsed,
  options: PlanOptions,
  shownWhole: Set<string> | null = null,
): Promise<ValidPlan> {
  const { repository } = context;
  const contractName = contractNameIn(options);
  const rules = await planRulesFor(repository, target, contractName, document.value);
  const checked = checkPlan(document, rules);
  const { plan, writes } = checked;
  const only = (options.only ?? []).map((path) => repositoryPath(context, path));
  const facts = { only, shownWhole, filtered: await filteredWrites(repository, target, writes) };
  const findings = [...checked.findings, ...proposalFindings(document.value, checked, contractName, facts)];
  if (!plan || findings.length > 0) throw new Refusal(findings);
  const stored = Buffer.from(toJson(contractName === DEFAULT_CONTRACT ? plan : { ...plan, contract: contractName }));
  if (stored.length > LIMITS.planBytes) throw tooLarge('the plan', LIMITS.planBytes);
  return { plan, stored, writes, contractName, contract: rules.contract, notes: [] };
}

export function requireContent(valid: ValidPlan): ValidPlan {
  if (!isOpenPlan(valid.plan)) return valid;
  throw refusal('plan-invalid', 'the plan is open, so there is nothing to write', {
    hint: 'use `gate start` for an agent that edits files itself.',
  });
}
