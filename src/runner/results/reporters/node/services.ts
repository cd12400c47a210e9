// Runs inside a run's sandbox: starts its services, waits for them, runs its command, and ends with that.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServicesEnding, ServicesSettings } from '../protocol.js';

const [, , settingsFile = '', program = '', ...args] = process.argv;
const { services, variables, endingFile, readySeconds, user }: ServicesSettings = JSON.parse(
  readFileSync(settingsFile, 'utf8'),
);

const record = (ending: ServicesEnding) => writeFileSync(endingFile, JSON.stringify(ending));
const started: ChildProcess[] = [];

/** A service gets the chance to free what it holds, such as shared memory. What is left ends with the run. */
async function leave(code: number, ending: ServicesEnding): Promise<never> {
  record(ending);
  const running = started.filter((child) => child.pid && child.exitCode === null && child.signalCode === null);
  for (const child of running) child.removeAllListeners('exit').kill('SIGINT');
  await Promise.race([Promise.all(running.map((child) => once(child, 'exit'))), sleep(500)]);
  process.exit(code);
}

async function main(): Promise<void> {
  for (const [
    index,
    {
      run: [name, ...words],
      ready: [probe, ...probeWords],
    },
  ] of services.entries()) {
    let output = '';
    const fail = (cause: string) => leave(1, { service: index, cause, output });
    record({ service: index, cause: 'was not ready in time', output });
    const child = spawn(name, words, { stdio: ['ignore', 'pipe', 'pipe'], ...user });
    started.push(child);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output = (output + chunk).slice(-2000);
      });
    }
    child.once('error', ({ message }) => fail(`could not start: ${message}`));
    // Its last words come after its end.
    child.once('exit', (code, signal) => {
      isOver = true;
      record({ service: index, cause: `ended with ${signal ?? `exit ${code}`}`, output });
      void sleep(100).then(() => fail(`ended with ${signal ?? `exit ${code}`}`));
    });
    const deadline = Date.now() + readySeconds * 1000;
    do {
      await sleep(50);
      if (isOver) return;
      if (Date.now() > deadline) await fail(`was not ready in ${readySeconds} seconds`);
    } while (spawnSync(probe, probeWords, { stdio: 'ignore', timeout: 10_000, ...user }).status !== 0);
  }
  record({});
  const command = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...variables } });
  command.once('error', () => leave(127, {}));
  command.once('exit', async (code, signal) => {
    // A test that failed for a dead service may end first.
    await sleep(code === 0 ? 0 : 50);
    if (!isOver) await leave(code ?? 128 + constants.signals[signal ?? 'SIGKILL'], {});
  });
}

let isOver = false;
void main();
