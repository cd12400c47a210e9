import { dig } from '../../core/input/document.js';
import { testIdOf } from '../../core/runs/results.js';
import { reportsIn } from './lines.js';
import type { ReportedTest, ReportingRun, ResultSink } from './runner.js';

const STATUSES = ['passed', 'failed', 'skipped'] as const;

/** Reads what gate's own reporters have written: a line of JSON for each `ReporterEvent`. */
export async function readEvents(run: ReportingRun, sink: ResultSink): Promise<boolean> {
  let hasReported = false;
  for (const lines of reportsIn(run)) {
    hasReported = true;
    const running = new Map<string, Pick<ReportedTest, 'suite' | 'name'>>();
    let hasEnded = false;
    for await (const line of lines) {
      const event = parsed(line);
      const text = (key: string) => String(dig(event, key) ?? '');
      const named = { suite: text('suite'), name: text('name') };
      const status = STATUSES.find((known) => known === text('event'));
      if (status) {
        running.delete(testIdOf(named));
        sink.test({ ...named, status, message: text('message') });
      } else if (text('event') === 'began') running.set(testIdOf(named), named);
      else if (text('event') === 'exit') sink.exit(Number(text('code')) || 1);
      else if (text('event') === 'end') hasEnded = true;
      else sink.gap(text('reason') || 'its report is damaged');
    }
    for (const [id, named] of running) {
      sink.test({ ...named, status: 'failed', message: 'The test did not finish.' });
      sink.gap(`the process ended during ${id}`);
    }
    if (!hasEnded) sink.gap('the runner left before it had finished');
  }
  return hasReported;
}

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
