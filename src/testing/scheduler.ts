import { type Seen, seenIn } from '../core/runs/compare/seen.js';
import { keyOf, type ObservedRun, type RunRequest } from '../core/runs/run.js';
import type { TestEnvironment } from '../runner/test-environment.js';
import { deliverSignals } from '../system/request.js';

type AnySteps<T> = Iterator<RunRequest, T, ObservedRun> | AsyncIterator<RunRequest, T, ObservedRun>;

interface Started {
  result: Promise<ObservedRun>;
  controller: AbortController;
  isRunning: boolean;
}

/**
 * Makes the runs that `steps` asks for, each identity once. Those that it expects to need start early where there is
 * room, and count only once they are asked for. Gives its answer, and the runs that it asked for.
 */
export async function schedule<T>(environment: TestEnvironment, steps: AnySteps<T>, signal?: AbortSignal) {
  const runs = new Map<string, ObservedRun>();
  const started = new Map<string, Started>();
  let largest: Seen | undefined;
  let ahead: RunRequest[] = [];
  const start = (request: RunRequest): Started => {
    const controller = new AbortController();
    const run: Started = started.get(keyOf(request)) ?? {
      controller,
      isRunning: true,
      result: environment
        .perform(request, AbortSignal.any([controller.signal, ...(signal ? [signal] : [])]))
        .finally(() => {
          run.isRunning = false;
        }),
    };
    // A failure is raised when the run is asked for.
    run.result.catch(() => {});
    started.set(keyOf(request), run);
    return run;
  };
  const running = () => [...started.values()].filter(({ isRunning }) => isRunning);

  try {
    let step = await steps.next();
    while (!step.done) {
      signal?.throwIfAborted();
      const request = step.value;
      const wanted = start(request);
      ahead = [...(request.ahead ?? []), ...ahead];
      while (wanted.isRunning) {
        while (ahead[0] && running().length < environment.runsAtOnce) start(ahead.shift() as RunRequest);
        await Promise.race(running().map(({ result }) => result.catch(() => {})));
      }
      const run = await wanted.result;
      runs.set(keyOf(request), run);
      // A signal gets through only between steps, so a large suite is tallied here, one run at a time.
      await deliverSignals();
      const seen = run.role === 'probe' ? undefined : seenIn(run, undefined, largest);
      if (seen && seen.tallies.size > (largest?.tallies.size ?? 0)) largest = seen;
      await deliverSignals();
      step = await steps.next(run);
    }
    return { answer: step.value, runs };
  } finally {
    for (const { controller } of running()) controller.abort();
    await Promise.allSettled([...started.values()].map(({ result }) => result));
  }
}
