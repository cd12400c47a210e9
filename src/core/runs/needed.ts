import { faultsSoFar } from '../judge/rules/commands.js';
import { mustFailFirst, type NeededRun, type ObservedRun, splitEdits, type TestJob } from './session.js';

/** The runs that a job still needs, in order. None once it is complete, or once a run has gone wrong. */
export function runsNeeded(job: TestJob, done: ObservedRun[]): NeededRun[] {
  if (faultsSoFar(job, done).length > 0) return [];
  const { contract, testCommand: command, edits } = job;
  const all: NeededRun[] = [
    ...contract.setup.map((setup): NeededRun => ({ role: 'setup', command: setup, edits: [] })),
    ...(mustFailFirst(job) ? [{ role: 'fail-first', command, edits: splitEdits(job).ofTests } as const] : []),
    { role: 'test', command, edits },
    ...contract.checks.map((check): NeededRun => ({ role: 'check', command: check, edits })),
  ];
  return all.slice(done.length);
}
