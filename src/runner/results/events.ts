import { dig } from '../../core/input/document.js';
import { isFailure, STATUSES, testIdOf } from '../../core/runs/results.js';
import { reportsIn } from './lines.js';
import type { ReportedTest, ReportingRun, ResultSink } from './runner.js';

/** Reads what gate's own reporters have written: a line of JSON for each `ReporterEvent`. */
export async function readEvents(run: ReportingRun, sink: ResultSink): Promise<boolean> {
  let hasReported = false;
  for (const lines of reportsIn(run)) {
    hasReported = true;
    await readReport(lines, sink);
  }
  return hasReported;
}

async function readReport(lines: AsyncIterable<string>, sink: ResultSink): Promise<void> {
  const running = new Map<string, Omit<ReportedTest, 'status'>>();
  let [hasEnded, hasFailure] = [false, false];
  for await (const line of lines) {
    const event = parsed(line);
    const text = (key: string) => String(dig(event, key) ?? '');
    const test = {
      suite: text('suite'),
      name: text('name'),
      row: text('row'),
      position: text('position'),
      declaredIn: text('declaredIn'),
      isInline: dig(event, 'isInline') === true,
    };
    const [type, key] = [text('event'), text('key') || testIdOf(test)];
    const status = STATUSES.find((known) => known === type);
    if (status) {
      running.delete(key);
      hasFailure ||= isFailure({ status });
      sink.test({ ...test, status, message: text('message'), isFlaky: dig(event, 'isFlaky') === true });
    } else if (type === 'began') running.set(key, test);
    else if (type === 'ended') running.delete(key);
    else if (type === 'end') {
      const failed = Number(text('failed')) || 0;
      [hasEnded, hasFailure] = [true, hasFailure || failed > 0];
      sink.summary(failed);
    } else if (type === 'exit') {
      const mayFailAlone = !hasEnded || dig(event, 'mayFailAlone') === true;
      sink.exit({ code: Number(text('code')), hasFailure, mayFailAlone });
    } else sink.gap(text('reason') || 'its report is damaged');
  }
  for (const test of running.values()) {
    sink.test({ ...test, status: 'failed', message: 'The test did not finish.' });
    sink.gap(`the process ended during ${testIdOf(test)}`);
  }
  if (!hasEnded) sink.gap('the runner left before it had finished');
}

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
