import { existsSync, realpathSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import type { Report } from '../core/findings.js';
import { Refusal, reportOfError } from '../core/findings.js';
import { realLocation } from '../system/files.js';
import { deliverSignals, type RequestScope } from '../system/request.js';
import { GitKilled } from './process.js';
import { Repository } from './repository.js';

export interface Context {
  request: RequestScope;
  repository: Repository;
  /** Where the user is, which may be below the repository's root. */
  cwd: string;
}

/** Does one request's work, then removes its temporary files. A step that fails because it was cancelled says so. */
export async function serve<T>(request: RequestScope, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw await causeOfEnd(request, error);
  } finally {
    request.temp.remove();
  }
}

/** The error, or the cancellation that led to it. */
export async function causeOfEnd(request: RequestScope, error: unknown): Promise<unknown> {
  request.listener.failed(error);
  await (error instanceof GitKilled ? request.waitForLateCancel() : deliverSignals());
  if (!request.signal.aborted) return error;
  // Its notes may say what could not be undone.
  return new Refusal(reportOfError(request.signal.reason).findings, {
    notes: reportOfError(error).notes,
    cause: error,
  });
}

export async function inRepository<T>(
  request: RequestScope,
  cwd: string,
  flow: (context: Context) => Promise<T>,
  open = Repository.open,
): Promise<T> {
  const repository = await open(request, cwd);
  try {
    return await flow({ request, repository, cwd });
  } finally {
    repository.close();
  }
}

/** One call of the library or of an MCP tool. It never throws, and a cancellation by its caller ends it alone. */
export async function serveCall(
  request: RequestScope,
  { cwd, signal, caller }: { cwd: string; signal?: AbortSignal; caller: string },
  flow: (context: Context) => Promise<Report>,
): Promise<Report> {
  const cancel = () => request.cancel(caller);
  signal?.addEventListener('abort', cancel);
  if (signal?.aborted) cancel();
  const result = await serve(request, async () => {
    request.signal.throwIfAborted();
    return inRepository(request, cwd, flow);
  }).catch(reportOfError);
  signal?.removeEventListener('abort', cancel);
  return result;
}

/** A path from the command line, as a plan spells it: from the user's folder, unless only the root has its start. */
export function repositoryPath({ repository, cwd }: Context, given: string): string {
  const root = repository.cwd;
  if (isAbsolute(given)) return relative(root, join(realLocation(join(given, '..')), basename(given)));
  const [start = ''] = given.split('/');
  const from = !existsSync(join(cwd, start)) && existsSync(join(root, start)) ? root : realpathSync(cwd);
  return relative(root, resolve(from, given));
}
