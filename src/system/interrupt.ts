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
