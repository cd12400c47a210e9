import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { refusal } from '../core/findings.js';
import { TempFolders } from './temp-folders.js';

const LATE_SIGNAL_MS = 2000;
const MAX_UNDO_TRIES = 10;

export interface GitCall {
  args: string[];
  cwd: string;
  /** Null when a signal ended it, or it never started. */
  exitCode: number | null;
  durationMs: number;
}

/** Whoever made a request hears of its progress through this. */
export interface Listener {
  /** Says what a long step is doing, and how long it took last time. */
  progress(step: string, lastMs?: number): void;
  /** Says something that must not wait for the result. No step is under way afterwards. */
  announce(lines: string[]): void;
  /** A count that only a terminal shows. */
  tick(count: string): void;
  gitEnded(call: GitCall): void;
  /** The error that ended the request, with its causes. */
  failed(error: unknown): void;
}

export const SILENT: Listener = { progress() {}, announce() {}, tick() {}, gitEnded() {}, failed() {} };

/** One command, hook or library call. It owns its cancellation and its temporary files, so several can share a process. */
export class RequestScope {
  readonly temp = new TempFolders();
  private readonly controller = new AbortController();
  /** Steps end themselves on it, so that each `finally` on the way out still tidies up. */
  readonly signal: AbortSignal = this.controller.signal;

  /** A child has the terminal, so Ctrl-C is meant for that child. */
  childHasTerminal = false;

  constructor(readonly listener: Listener) {
    // Every running child listens.
    setMaxListeners(0, this.signal);
  }

  cancel(by: string): void {
    if (by === 'SIGINT' && this.childHasTerminal) return;
    this.controller.abort(refusal('interrupted', `stopped by ${by}`));
  }

  /** Calls `end` on cancellation, until the returned function is called. What starts afterwards is undoing, and runs on. */
  onCancel(end: () => void): () => void {
    this.signal.addEventListener('abort', end);
    return () => this.signal.removeEventListener('abort', end);
  }

  async stopIfCancelled(): Promise<void> {
    await deliverSignals();
    this.signal.throwIfAborted();
  }

  /** After a signal has killed a child. If that was Ctrl-C we get it too, but Node may learn of the child's end first. */
  async waitForLateCancel(): Promise<void> {
    await sleep(LATE_SIGNAL_MS, undefined, { signal: this.signal }).catch(() => {});
  }

  /** Gives `undo` more goes: each Ctrl-C can end its git too, even the first, if it reached a child before us. */
  async undoDespiteCancel(undo: () => Promise<unknown>): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        await undo();
        return;
      } catch (error) {
        if (tries >= (this.signal.aborted ? MAX_UNDO_TRIES : 2)) throw error;
        // Otherwise a late signal would have us end the git of the next go as well.
        await this.waitForLateCancel();
      }
    }
  }
}

/** For a signal that came during synchronous work. The first turn of the event loop may be past its look for signals. */
export async function deliverSignals(): Promise<void> {
  await new Promise(setImmediate);
  await new Promise(setImmediate);
}
