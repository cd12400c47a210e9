import { refusal } from '../core/findings.js';

const controller = new AbortController();

/** Aborted on Ctrl-C. Steps end themselves, so that each `finally` on the way out still tidies up. */
export const interruption: AbortSignal = controller.signal;

export function interrupt(signal: string): void {
  controller.abort(refusal('interrupted', `stopped by ${signal}`));
}

/** Lets a signal that came during synchronous work be delivered, then honours it. */
export async function stopIfInterrupted(): Promise<void> {
  await new Promise(setImmediate);
  interruption.throwIfAborted();
}

/** Gives `undo` a second go: Ctrl-C can end its git too, even the same Ctrl-C, if it reached a child before us. */
export async function undoDespiteInterrupt(undo: () => Promise<unknown>): Promise<void> {
  await undo().catch(undo);
}
