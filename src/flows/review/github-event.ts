import { inspectRevision, policyIfAny } from '../../changes/inspect/inspect.js';
import { type VerifyOptions, type VerifyResult, verifyRevision } from '../../changes/verify/revision.js';
import { refusal } from '../../core/findings.js';
import { dig } from '../../core/input/document.js';
import { quote } from '../../core/text.js';
import { resolveTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { hasCommit, isShallow } from '../../git/read/history.js';
import { HEADS, isFullId, localBranchOf, REMOTES } from '../../git/read/refs.js';
import type { Repository } from '../../git/repository.js';
import { fetchFromOrigin } from '../../git/write/branches.js';
import { isInside, realLocation } from '../../system/files.js';
import { PACKAGE_ROOT } from '../../system/package.js';

/** Verifies the real tip of a pull request or a merge queue entry, not the synthetic merge that is checked out. */
export async function verifyEvent(
  context: Context,
  eventName: string | undefined,
  event: unknown,
  options: VerifyOptions,
): Promise<VerifyResult> {
  const { repository } = context;
  if (isInside(repository.cwd, realLocation(PACKAGE_ROOT))) {
    throw refusal('usage', 'gate lies inside the checkout, so the branch would judge itself', {
      hint: 'use the action from its own repository, pinned to a commit.',
    });
  }
  const field = (...keys: string[]) => {
    const value = dig(event, eventName ?? '', ...keys);
    if (typeof value === 'string' && (!keys.at(-1)?.endsWith('sha') || isFullId(value))) return value;
    throw refusal('usage', `the event has no usable ${eventName}.${keys.join('.')}`);
  };
  // The base is always the target's tip. The event's own may lag behind it, or be the queue entry below this one.
  if (eventName === 'pull_request') {
    const head = field('head', 'sha');
    const base = await fetchIfLacking(repository, head, field('base', 'ref'));
    return verifyOrInspect(context, head, { ...options, base, branch: HEADS + field('head', 'ref') });
  }
  if (eventName === 'merge_group') {
    const head = field('head_sha');
    const base = await fetchIfLacking(repository, head, localBranchOf(field('base_ref')) ?? field('base_ref'));
    return verifyOrInspect(context, head, { ...options, base, branch: field('head_ref'), agentsOnly: true });
  }
  throw refusal('usage', `the action does not run on ${quote(eventName)}`, {
    hint: 'use pull_request or merge_group. Never use pull_request_target, which has your secrets.',
  });
}

/** With no policy there are no plans to check, so every pull request is inspected. */
async function verifyOrInspect(
  context: Context,
  commit: string,
  options: VerifyOptions & { base: string; branch: string },
): Promise<VerifyResult> {
  const target = await resolveTarget(context.repository, options);
  if (await policyIfAny(context.repository, target)) return verifyRevision(context, commit, options);
  const branch = localBranchOf(options.branch) ?? options.branch;
  const result = await inspectRevision(context, target, { name: branch, branch, commit }, { isRerun: true });
  return { ...result, changes: [], gated: true };
}

/** Gives the ref that has the target's tip. */
async function fetchIfLacking(repository: Repository, head: string, targetBranch: string): Promise<string> {
  const base = `${REMOTES}origin/${targetBranch}`;
  const isThere = (await repository.branches()).commits.has(base) && (await hasCommit(repository, head));
  if (!isThere || isShallow(repository)) await fetchFromOrigin(repository, [head, `+${HEADS}${targetBranch}:${base}`]);
  return base;
}
