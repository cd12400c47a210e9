import { approvalNamed } from '../../changes/verify/approved.js';
import { type VerifyOptions, type VerifyResult, verifyRevision } from '../../changes/verify/revision.js';
import { refusal } from '../../core/findings.js';
import type { Context } from '../../git/context.js';
import { type ShardOptions, withShards } from '../../testing/shards.js';

/** `gate verify` */
export async function verify(
  context: Context,
  rev: string,
  options: VerifyOptions & ShardOptions & { approved?: string },
): Promise<VerifyResult> {
  if ((options.shard !== undefined || options.combine) && !options.rerun)
    throw refusal('usage', '--shard and --combine need --rerun');
  const approval = await approvalNamed(context.repository, options.approved);
  return withShards(context, options, (testing) => verifyRevision(testing, rev, options, approval));
}
