import { judgeRuns } from '../../core/judge/runs.js';
import { runsNeeded } from '../../core/runs/needed.js';
import { installCommands, type ObservedRun, type TestJob, type TestSession } from '../../core/runs/session.js';
import { keyFiles } from '../../signing/keys.js';
import type { Context } from '../context.js';
import type { Probe } from './probe.js';

/** A pure function says which runs are needed, and the runner performs them. What they mean is for the judge to say. */
export async function runContractTests(
  { request, repository }: Context,
  job: TestJob,
): Promise<TestSession & { probe?: Probe }> {
  // Most commands that judge run nothing, so the runner loads on demand.
  const { TestEnvironment } = await import('../../runner/test-environment.js');
  return request.temp.withFolder(async (workspace) => {
    const environment = await TestEnvironment.open(repository, job, keyFiles(), workspace);
    const runs: ObservedRun[] = [];
    const mayProbe = job.asks === 'receipt' && job.contract.probeSeconds > 0;
    for (let needed = runsNeeded(job, runs); needed[0]; needed = runsNeeded(job, runs)) {
      runs.push(await environment.perform(needed[0], { isLast: needed.length === 1 && !mayProbe }));
    }
    const session = { job, runs, sandbox: environment.sandboxName, notes: environment.notes };
    const tests = job.asks === 'receipt' && judgeRuns(session).passed?.tests;
    if (tests && installCommands(job).length === 0) environment.rememberAsBaseline(runs);
    if (!tests || !mayProbe || tests.proving.length === 0) return session;
    const { probeEdits } = await import('./probe.js');
    return { ...session, probe: await probeEdits(repository, environment, session, tests.proving) };
  });
}
