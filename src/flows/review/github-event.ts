import { type Report, refusal } from '../../core/findings.js';
import { dig } from '../../core/input/document.js';
import { quote } from '../../core/text.js';
import { git } from '../../git/process.js';
import { hasCommit, isShallow } from '../../git/read/history.js';
import { HEADS, isFullId, REMOTES } from '../../git/read/refs.js';
import type { Repository } from '../../git/repository.js';
import type { Context } from '../../steps/context.js';
import { isInside, realLocation } from '../../system/files.js';
import { PACKAGE_ROOT } from '../../system/package.js';
import { type VerifyOptions, verify } from './verify.js';

/** Verifies the real tip of a pull request or a merge queue entry, not the synthetic merge that is checked out. */
export async function verifyEvent(
  context: Context,
  eventName: string | undefined,
  event: unknown,
  options: VerifyOptions,
): Promise<Report> {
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
  if (eventName === 'pull_request') {
    // The policy must come from the target's tip, which the event's base.sha may lag behind.
    const [head, targetBranch] = [field('head', 'sha'), field('base', 'ref')];
    const base = `${REMOTES}origin/${targetBranch}`;
    await fetchIfLacking(repository, [head], { [base]: HEADS + targetBranch });
    return verify(context, head, { ...options, base, branch: HEADS + field('head', 'ref') });
  }
  if (eventName === 'merge_group') {
    const [head, base] = [field('head_sha'), field('base_sha')];
    await fetchIfLacking(repository, [head, base], {});
    return verify(context, head, { ...options, base, branch: field('head_ref'), agentsOnly: true });
  }
  throw refusal('usage', `the action does not run on ${quote(eventName)}`, {
    hint: 'use pull_request or merge_group. Never use pull_request_target, which has your secrets.',
  });
}

async function fetchIfLacking(repository: Repository, commits: string[], refs: Record<string, string>): Promise<void> {
  const shallow = isShallow(repository);
  const known = (await repository.branches()).commits;
  const present = await Promise.all(commits.map((commit) => hasCommit(repository, commit)));
  if (!shallow && !present.includes(false) && Object.keys(refs).every((ref) => known.has(ref))) return;
  const refspecs = Object.entries(refs).map(([local, remote]) => `+${remote}:${local}`);
  await git(repository, [
    'fetch',
    '--quiet',
    '--no-tags',
    ...(shallow ? ['--unshallow'] : []),
    'origin',
    ...commits,
    ...refspecs,
  ]);
  repository.forgetRefsAndSettings();
}
