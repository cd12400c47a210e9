import { refusal } from '../core/findings.js';
import { dig } from '../core/input/document.js';
import { quote } from '../core/text.js';
import { HEADS, isFullId, localBranchOf } from '../git/read/refs.js';

/** What a workflow was started for: the real tip of a pull request or a queue entry, not the synthetic merge. */
export interface GitHubEvent {
  head: string;
  headRef: string;
  /** The event's own base commit may lag behind this branch, or be the queue entry below this one. */
  targetBranch: string;
  /** Absent in a merge queue. */
  pull?: { number: number; author: string };
}

export function parseEvent(name: string | undefined, payload: unknown): GitHubEvent {
  const kind = name === 'pull_request_review' ? 'pull_request' : (name ?? '');
  const field = (...keys: string[]) => {
    const value = dig(payload, kind, ...keys);
    if (typeof value === 'string' && (!keys.at(-1)?.endsWith('sha') || isFullId(value))) return value;
    throw refusal('usage', `the event has no usable ${kind}.${keys.join('.')}`);
  };
  if (kind === 'pull_request') {
    const pull = { number: Number(dig(payload, kind, 'number')), author: field('user', 'login') };
    return {
      head: field('head', 'sha'),
      headRef: HEADS + field('head', 'ref'),
      targetBranch: field('base', 'ref'),
      pull,
    };
  }
  if (kind === 'merge_group') {
    const targetBranch = localBranchOf(field('base_ref')) ?? field('base_ref');
    return { head: field('head_sha'), headRef: field('head_ref'), targetBranch };
  }
  throw refusal('usage', `the action does not run on ${quote(name)}`, {
    hint: 'use pull_request, pull_request_review or merge_group. Never use pull_request_target, which has your secrets.',
  });
}
