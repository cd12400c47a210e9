import { contractNameIn, type PlanOptions } from '../../changes/plans/validate.js';
import { contractSchema, type JsonSchema } from '../../core/policy/contract-schema.js';
import { chosenContract } from '../../core/policy/policy.js';
import { teamSchemaOf } from '../../facts/target/policy.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';

export async function schemaOf({ repository }: Context, options: PlanOptions): Promise<JsonSchema> {
  const target = await loadTarget(repository, options);
  const contract = chosenContract(target.policy, contractNameIn(options));
  return contractSchema(contract, await teamSchemaOf(repository, target, contract));
}
