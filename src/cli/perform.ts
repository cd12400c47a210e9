import { type RefusedFields, type Remarks, type Report, report, reportOfError } from '../core/findings.js';
import { type Context, inRepository, serve } from '../git/context.js';
import { RequestScope } from '../system/request.js';
import { respond, type Wording } from './respond.js';
import { ON_TERMINAL, printJson } from './terminal.js';

/** A flow's own result, or the error that ended it. */
export type Ending<T> = { result: T } | { failure: Report<RefusedFields> };

/** Runs a flow as this process's one request, which a signal cancels. */
export function runFlow<T>(flow: (context: Context) => Promise<T>): Promise<Ending<T>> {
  const request = new RequestScope(ON_TERMINAL);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => request.cancel(signal));
  return serve(request, () => inRepository(request, process.cwd(), flow)).then(
    (result) => ({ result }),
    (error: unknown) => ({ failure: reportOfError(error) }),
  );
}

export function respondTo<T extends Report>(
  ending: Ending<T>,
  json: boolean | undefined,
  wording: Wording<NoInfer<T>>,
): void {
  if ('result' in ending) respond(ending.result, json, wording);
  else respond(ending.failure, json);
}

export async function perform<T extends Report>(
  options: { json?: boolean },
  flow: (context: Context) => Promise<T>,
  wording: Wording<NoInfer<T>>,
): Promise<void> {
  respondTo(await runFlow(flow), options.json, wording);
}

/** For a command whose output is one document, such as a schema. Only a failure takes the usual form. */
export async function printDocument(
  options: { json?: boolean },
  flow: (context: Context) => Promise<Remarks & { document: unknown }>,
) {
  const ending = await runFlow(flow);
  if ('failure' in ending) return respond(ending.failure, options.json);
  respond(report(ending.result, {}), false, { body: () => printJson(ending.result.document) });
}
