import { contractSchema, type JsonSchema } from '../../core/policy/contract-schema.js';
import { chosenContract } from '../../core/policy/policy.js';
import { teamSchemaOf } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../steps/context.js';
import { contractNameIn, type PlanOptions } from '../../steps/plans/validate.js';

export async function schemaOf({ repository }: Context, options: PlanOptions): Promise<JsonSchema> {
  const target = await loadTarget(repository, options);
  const contract = chosenContract(target.policy, contractNameIn(options));
  return contractSchema(contract, await teamSchemaOf(repository, target, contract));
}
