import { closeSync, constants, fstatSync, openSync, readdirSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { ifPresent } from '../../system/files.js';
import type { ReportingRun, ResultSink } from './runner.js';

/** The lines of a report, without colours. None if there is no report. */
export async function* linesIn(text: AsyncIterable<string> | undefined): AsyncIterable<string> {
  if (!text) return;
  for await (const line of createInterface({ input: Readable.from(text), crlfDelay: Number.POSITIVE_INFINITY })) {
    yield line.includes('\u001b') ? stripVTControlCharacters(line) : line;
  }
}

/** The lines of each report that a helper has written to the run's folder: one report for each runner process. */
export function* reportsIn(run: ReportingRun): Generator<AsyncIterable<string>> {
  const names = (ifPresent(() => readdirSync(run.folder)) ?? []).filter((name) => name.startsWith('report-'));
  for (const name of names.sort()) yield linesIn(run.open(join(run.folder, name)));
}

/** The lines that a stand-in has copied from its program. The last one, which it adds itself, has the exit code. */
export async function* untilExit(
  lines: AsyncIterable<string>,
  sink: ResultSink,
  hasFailure: () => boolean,
): AsyncIterable<string> {
  let code: string | undefined;
  for await (const line of lines) {
    code = /^plangate: exit (\d+)$/.exec(line)?.[1];
    if (code === undefined) yield line;
  }
  if (code === undefined) sink.gap('the runner left before it had finished');
  else sink.exit({ code: Number(code), hasFailure: hasFailure() });
}

const FAILED_TEST = /"event": ?"failed"|"Action":"fail"[^\n]*"Test":|\.\.\. FAILED\n/;
const WATCH_MS = 200;
const WATCHED_BYTES = 64 * 1024;

/** Gives a cheap way to ask whether a report has lately had a failure. A miss only lets the run go on. */
export function failureWatch(folder: string): () => boolean {
  let next = 0;
  return () => {
    if (Date.now() < next) return false;
    next = Date.now() + WATCH_MS;
    return readdirSync(folder, { withFileTypes: true }).some((entry) => {
      if (!entry.isFile() || !entry.name.startsWith('report-')) return false;
      const descriptor = ifPresent(() =>
        openSync(join(folder, entry.name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK),
      );
      if (descriptor === undefined) return false;
      const bytes = Buffer.alloc(WATCHED_BYTES);
      try {
        const length = readSync(
          descriptor,
          bytes,
          0,
          WATCHED_BYTES,
          Math.max(0, fstatSync(descriptor).size - WATCHED_BYTES),
        );
        return FAILED_TEST.test(bytes.toString('latin1', 0, length));
      } finally {
        closeSync(descriptor);
      }
    });
  };
}
