import { type VerifyOptions, type VerifyResult, verifyRevision } from '../../changes/verify/revision.js';
import { refusal } from '../../core/findings.js';
import type { Context } from '../../git/context.js';
import { type ShardOptions, withShards } from '../../testing/shards.js';

/** `gate verify` */
export async function verify(
  context: Context,
  rev: string,
  options: VerifyOptions & ShardOptions,
): Promise<VerifyResult> {
  if ((options.shard !== undefined || options.combine) && !options.rerun)
    throw refusal('usage', '--shard and --combine need --rerun');
  return withShards(context, options, (testing) => verifyRevision(testing, rev, options));
}
