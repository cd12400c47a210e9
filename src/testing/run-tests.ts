import { judgeRuns } from '../core/judge/runs.js';
import { runsAhead, runsNeeded } from '../core/runs/needed.js';
import type { NeededRun, ObservedRun, TestJob, TestSession } from '../core/runs/session.js';
import { installCommands } from '../core/runs/session.js';
import type { Context } from '../git/context.js';
import type { Repository } from '../git/repository.js';
import type { TestEnvironment } from '../runner/test-environment.js';
import { keyFiles } from '../signing/keys.js';
import type { Probe } from './probe.js';

type ProbedSession = TestSession & { probe?: Probe };

/** A pure function says which runs are needed, and the runner performs them. What they mean is for the judge to say. */
export async function runContractTests({ request, repository }: Context, job: TestJob): Promise<ProbedSession> {
  // Most commands that judge run nothing, so the runner loads on demand.
  const runner = await import('../runner/test-environment.js');
  const attempt = (mayLayer: boolean) =>
    request.temp.withFolder(async (workspace) => {
      const environment = await runner.TestEnvironment.open(repository, job, workspace, {
        keyFiles: keyFiles(),
        mayLayer,
      });
      try {
        const runs = await performAll(environment, job);
        const session = { job, runs, sandbox: environment.sandboxName, notes: environment.notes };
        return environment.hasTrippedOverLayers ? undefined : await withProbe(repository, environment, session);
      } finally {
        await environment.close();
      }
    });
  const layered = await attempt(true);
  if (layered) return layered;
  request.listener.progress('A command needs plain folders, so the runs start again in copies');
  return (await attempt(false)) as ProbedSession;
}

/** Later runs start early where there is room. Their results are taken in the order in which they are needed. */
async function performAll(environment: TestEnvironment, job: TestJob): Promise<ObservedRun[]> {
  const runs: ObservedRun[] = [];
  const started = new Map<string, Promise<ObservedRun>>();
  const keyOf = ({ role, command }: NeededRun) => `${role} ${command}`;
  try {
    for (let needed = runsNeeded(job, runs); needed[0]; needed = runsNeeded(job, runs)) {
      const [next] = needed;
      const isLast = needed.length === 1 && !mayProbe(job);
      for (const run of [next, ...runsAhead(job, runs)]) {
        if (started.has(keyOf(run)) || (run !== next && started.size >= environment.runsAtOnce)) continue;
        const performing = environment.perform(run, { isLast });
        performing.catch(() => {});
        started.set(keyOf(run), performing);
      }
      runs.push(await (started.get(keyOf(next)) as Promise<ObservedRun>));
      started.delete(keyOf(next));
    }
    return runs;
  } finally {
    if (started.size > 0) environment.abandon();
    await Promise.allSettled(started.values());
  }
}

const mayProbe = ({ asks, contract }: TestJob) => asks === 'receipt' && contract.probeSeconds > 0;

async function withProbe(
  repository: Repository,
  environment: TestEnvironment,
  session: TestSession,
): Promise<ProbedSession> {
  const { job, runs } = session;
  const tests = job.asks === 'receipt' && judgeRuns(session).passed?.tests;
  if (tests && installCommands(job).length === 0) environment.rememberAsBaseline(runs);
  if (!tests || !mayProbe(job) || tests.proving.length === 0) return session;
  const { probeEdits } = await import('./probe.js');
  return { ...session, probe: await probeEdits(repository, environment, session, tests.proving) };
}
