import { printable, printableLines, toJson } from '../core/text.js';
import type { Progress } from '../steps/context.js';

type Stream = 'stdout' | 'stderr';

const CLEAR_LINE = '\r\u001b[K';

let ticking = false;
let written: Promise<unknown> = Promise.resolve();
let guardsWorkflowCommands = Boolean(process.env.GITHUB_ACTIONS);

/** A runner obeys a log line that starts with `::`, after any indent, or that holds `##[`. */
export function guardWorkflowCommands(): void {
  guardsWorkflowCommands = true;
}

/** For text that is known to be harmless. Everything else goes through `printLines`, `printText` or `printJson`. */
export function write(stream: Stream, text: string): void {
  if (text === '') return;
  if (ticking) process.stderr.write(CLEAR_LINE);
  ticking = false;
  // A reader such as `head` may leave early. The exit code must still be the verdict's.
  if (process[stream].listenerCount('error') === 0) process[stream].on('error', () => {});
  written = new Promise((done) => process[stream].write(text, done));
}

export const whenWritten = () => written;

export function printText(stream: Stream, text: string): void {
  const harmless = printableLines(text);
  write(
    stream,
    guardsWorkflowCommands ? harmless.replace(/^(\s*):(?=:)/gm, '$1\\u003a').replaceAll('##[', '#\\u0023[') : harmless,
  );
}

/** A line break inside one of the lines is shown as an escape, so that no text can pose as the gate's next line. */
export function printLines(stream: Stream, lines: string[]): void {
  printText(stream, lines.map((line) => `${printable(line)}\n`).join(''));
}

export const printJson = (value: unknown) => printText('stdout', toJson(value));

function tick(count: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.write(CLEAR_LINE + count);
  ticking = true;
}

let clock: NodeJS.Timeout | undefined;

export function stopClock(): void {
  clearInterval(clock);
  if (ticking) process.stderr.write(CLEAR_LINE);
  ticking = false;
}

export const ON_TERMINAL: Progress = {
  tick,
  progress(step) {
    stopClock();
    printLines('stderr', [step]);
    const started = Date.now();
    clock = setInterval(() => tick(`  ${Math.round((Date.now() - started) / 1000)} s`), 1000).unref();
  },
};
