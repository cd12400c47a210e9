import { type InspectResult, inspectRevision } from '../../changes/inspect/inspect.js';
import type { Overrides } from '../../changes/inspect/settings.js';
import { approvalNamed } from '../../changes/verify/approved.js';
import { expectedFindings, refusal } from '../../core/findings.js';
import { resolveTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { resolveRevision } from '../../git/read/revision.js';
import { commitOfWorkingTree } from '../../git/write/commits.js';
import { type ShardOptions, withShards } from '../../testing/shards.js';

export interface InspectOptions extends Overrides, ShardOptions {
  base?: string;
  approved?: string;
}

/** `gate inspect`. Without a revision, it takes the working tree. */
export async function inspect(
  context: Context,
  rev: string | undefined,
  options: InspectOptions,
): Promise<InspectResult> {
  const { repository } = context;
  const { base, contract, test, probe, approved } = options;
  if (probe !== undefined && !(probe >= 0 && probe <= 86_400))
    throw refusal('usage', '--probe takes a number of seconds, from 0 to 86400');
  const approval = await approvalNamed(repository, approved);
  const given = await resolveRevision(repository, rev ?? 'HEAD');
  const target = await resolveTarget(repository, { base, branch: given.branch, head: given.commit }).catch((error) => {
    const [{ message = '' } = {}] = expectedFindings(error, ['policy-missing']);
    throw refusal('usage', message.replace(/.*: /, 'gate found no target: '), {
      hint: 'fetch the target branch, or name it with --base.',
    });
  });
  const commit = rev === undefined ? await commitOfWorkingTree(repository, given.commit) : given.commit;
  const head = {
    ...given,
    commit,
    name: commit === given.commit ? (rev ?? given.branch ?? given.name) : 'the working tree',
  };
  return withShards(context, options, (testing) =>
    inspectRevision(testing, target, head, { contract, test, probe, forge: { head: commit, approval } }),
  );
}
