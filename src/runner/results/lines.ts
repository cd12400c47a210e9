import { readdirSync } from 'node:fs';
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
