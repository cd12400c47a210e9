import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../../core/findings.js';
import { toJson } from '../../core/text.js';
import { workFolderOf } from '../../git/agent-checkout.js';
import { FileEditor, readJsonObject } from '../../system/file-editor.js';
import { isMarkedProcessRunning, processMark } from '../../system/liveness.js';
import type { Lock } from '../../system/lock.js';
import { lockUnlessHeld } from '../../system/lock.js';
import type { RequestScope } from '../../system/request.js';

/** What `gate work` remembers of a change between runs. The agent can't write it. */
export interface WorkRecord {
  goal: string;
  /** The one that the user asked for. */
  contract?: string;
  /** The branch's commit when it was last the same in the agent's git folder. Absent once that work is collected. */
  handedOver?: string;
  /** Commits, tags or a stash that only the checkout has, in words. */
  aside?: string;
  /** Whether every agent that has worked here was in the sandbox. */
  agentSandbox?: boolean;
  /** Some of the work was done elsewhere, by someone who may have had the key. */
  hasOtherWork?: boolean;
  /** Why the work was last refused, as the next agent is told it. */
  refusal?: string;
}

const fileOf = (checkout: string) => join(workFolderOf(checkout), 'record.json');

export function readRecord(checkout: string): WorkRecord | undefined {
  return readJsonObject(fileOf(checkout)) as WorkRecord | undefined;
}

export function writeRecord(checkout: string, record: WorkRecord): void {
  new FileEditor(checkout).write(fileOf(checkout), toJson(record));
}

const holderFileOf = (checkout: string) => join(workFolderOf(checkout), 'agent.holder');

const agentFileOf = (checkout: string) => join(workFolderOf(checkout), 'agent.process');

/** Without a sandbox, the agent outlives a gate that is killed. */
export const recordAgent = (checkout: string, pid: number) => writeFileSync(agentFileOf(checkout), processMark(pid));

/** Whether a `gate work` or its agent is running there. */
export const isAtWork = (checkout: string) =>
  [holderFileOf(checkout), agentFileOf(checkout)].some(isMarkedProcessRunning);

/** One agent at a time works on a change. */
export async function lockWork(request: RequestScope, checkout: string, id: string): Promise<Lock> {
  const lock = isAtWork(checkout) ? undefined : await lockUnlessHeld(request, join(workFolderOf(checkout), 'agent'));
  if (lock) {
    writeFileSync(holderFileOf(checkout), processMark());
    return lock;
  }
  throw refusal('checkout-busy', `another \`gate work\` is at work on ${id}`, { hint: 'wait for it, or end it.' });
}
