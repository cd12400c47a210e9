import { EXIT } from '../core/codes.js';
import { finding } from '../core/findings.js';
import { printable, printableLines, shellWord, toJson } from '../core/text.js';
import { errorCodeOf } from '../system/files.js';
import type { Listener } from '../system/request.js';
import { remarkLines } from './render/remarks.js';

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
  written = new Promise((done) =>
    process[stream].write(text, (error) =>
      done(error && stream === 'stdout' && errorCodeOf(error) !== 'EPIPE' && outputWasLost(error)),
    ),
  );
}

let isOutputLost = false;

/** Whoever reads the file must not take half an answer for a whole one. */
function outputWasLost(error: Error): void {
  if (isOutputLost) return;
  isOutputLost = true;
  const findings = [finding('io-failed', `standard output could not be written: ${error.message}`)];
  printLines('stderr', remarkLines({ findings, notes: [] }));
  process.on('exit', (exit) => {
    process.exitCode = Math.max(exit, EXIT.undecided);
  });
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

function debug(text: string): void {
  if (process.env.GATE_DEBUG === '1')
    printLines(
      'stderr',
      text.split('\n').map((line) => `debug: ${line}`),
    );
}

/** Only the stacks: an error's other properties can hold a request, with its key. */
function withCauses(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause === undefined ? `${error.stack}` : `${error.stack}\ncaused by ${withCauses(error.cause)}`;
}

export const ON_TERMINAL: Listener = {
  gitEnded: ({ args, cwd, exitCode, durationMs }) =>
    debug(`git ${args.map(shellWord).join(' ')} (${durationMs} ms, exit ${exitCode ?? 'by a signal'}, in ${cwd})`),
  failed: (error) => debug(withCauses(error)),
  tick,
  announce(lines) {
    stopClock();
    printLines('stderr', lines);
  },
  progress(step, lastMs) {
    stopClock();
    printLines('stderr', [step]);
    const started = Date.now();
    const seconds = (ms: number) => `${Math.round(ms / 1000)} s`;
    const last = lastMs ? ` (last time: ${seconds(lastMs)})` : '';
    clock = setInterval(() => tick(`  ${seconds(Date.now() - started)}${last}`), 1000).unref();
  },
};
