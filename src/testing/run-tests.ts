import type { TestSession } from '../core/judge/runs.js';
import { stepsOf } from '../core/judge/steps.js';
import { installCommands, type References, type TestJob } from '../core/runs/job.js';
import type { Repository } from '../git/repository.js';
import type { TestEnvironment } from '../runner/test-environment.js';
import { referencesIn } from './references.js';
import { schedule } from './scheduler.js';

/**
 * Tests one tree against another, and gives what was seen. What that means is for `judgeRuns` to say.
 * `isSandboxed` says that gate itself is in a sandbox, which may not be able to hold another.
 */
export async function runTests(
  repository: Repository,
  asked: TestJob,
  { isSandboxed = false }: { isSandboxed?: boolean } = {},
): Promise<TestSession> {
  const { request } = repository;
  // Most commands that judge run nothing, so the runner loads on demand.
  const runner = await import('../runner/test-environment.js');
  const { job, references } = await prepareJob(repository, asked);
  const attempt = (mayLayer: boolean) =>
    request.temp.withFolder(async (workspace) => {
      const environment = await runner.TestEnvironment.open(repository, job, workspace, { mayLayer, isSandboxed });
      return sessionIn(repository, environment, job, references).finally(() => environment.close());
    });
  const layered = await attempt(true);
  if (layered) return layered;
  request.listener.progress('A command needs plain folders, so the runs start again in copies');
  return (await attempt(false)) as TestSession;
}

/** Reads what the steps need to know of the edits. */
export async function prepareJob(
  repository: Repository,
  asked: TestJob,
): Promise<Pick<TestSession, 'job' | 'references'>> {
  const isRead = asked.settings.strength !== 'off' && asked.edits.length > 0;
  const reading = isRead ? await (await import('./read-change.js')).readChange(repository, asked) : undefined;
  return { job: { ...asked, reading }, references: await referencesIn(repository, asked) };
}

/** Undefined if a command has tripped over layers. */
async function sessionIn(
  repository: Repository,
  environment: TestEnvironment,
  job: TestJob,
  references: References,
): Promise<TestSession | undefined> {
  const { answer, runs } = await schedule(environment, stepsOf(job, references));
  if (environment.hasTrippedOverLayers) return undefined;
  const session = { job, references, runs, probe: {}, sandbox: environment.sandboxName, notes: environment.notes };
  if ('findings' in answer || !answer.comparison) return session;
  const { test, comparison, known } = answer;
  // Once a change has landed, the run that tested it is the next change's baseline.
  if (installCommands(job.settings, job.edits).length === 0) environment.remember(test);
  if (job.settings.probeSeconds === 0) return session;
  const { probeEdits } = await import('./probe.js');
  return { ...session, probe: await probeEdits({ repository, environment, job, test, comparison }, known) };
}
