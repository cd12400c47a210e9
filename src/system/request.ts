import { setTimeout as sleep } from 'node:timers/promises';
import { refusal } from '../core/findings.js';

const LATE_SIGNAL_MS = 2000;

const controller = new AbortController();

/** Aborted on Ctrl-C. Steps end themselves, so that each `finally` on the way out still tidies up. */
export const interruption: AbortSignal = controller.signal;

export function interrupt(signal: string): void {
  controller.abort(refusal('interrupted', `stopped by ${signal}`));
}

/** For a signal that came during synchronous work. The first turn of the event loop may be past its look for signals. */
export async function deliverSignals(): Promise<void> {
  await new Promise(setImmediate);
  await new Promise(setImmediate);
}

export async function stopIfInterrupted(): Promise<void> {
  await deliverSignals();
  interruption.throwIfAborted();
}

/** After a signal has killed a child. If that was Ctrl-C we get it too, but Node may learn of the child's end first. */
export async function waitForLateInterrupt(): Promise<void> {
  await sleep(LATE_SIGNAL_MS, undefined, { signal: interruption }).catch(() => {});
}

/** Gives `undo` a second go: Ctrl-C can end its git too, even the same Ctrl-C, if it reached a child before us. */
export async function undoDespiteInterrupt(undo: () => Promise<unknown>): Promise<void> {
  // Otherwise a late signal would have us end the git of the second go as well.
  await undo().catch(() => waitForLateInterrupt().then(undo));
}
