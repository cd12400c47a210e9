import { chmodSync, lstatSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorCodeOf, textIfPresent } from './files.js';
import { endProcessGroup, isRunning, processScope, startTimeOf } from './liveness.js';

const GROUP_FILE = 'process-group';

/** A private temporary folder. Its name says who owns it, so that a later run can tell when it was abandoned. */
export async function withTempFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const owner = `${processScope()}-${process.pid}-${startTimeOf(process.pid) ?? ''}`;
  const folder = mkdtempSync(join(realpathSync(tmpdir()), `plangate-${owner}-`));
  try {
    return await work(folder);
  } finally {
    removeTree(folder);
  }
}

/** A command outlives a gate that is killed with -9. This lets the next run end it. */
export function recordProcessGroup(workspace: string, leader: number): void {
  writeFileSync(join(workspace, GROUP_FILE), `${leader} ${startTimeOf(leader) ?? ''}`);
}

export function tidyAbandonedTempFolders(): void {
  const pattern = new RegExp(`^plangate-${processScope()}-(\\d+)-(\\d*)-\\w{6}$`);
  for (const name of readdirSync(tmpdir())) {
    const [, pid, startTime] = pattern.exec(name) ?? [];
    if (!pid || isRunning(Number(pid), startTime)) continue;
    const folder = join(tmpdir(), name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) continue;
    const [leader, leaderStart] = textIfPresent(join(folder, GROUP_FILE))?.split(' ') ?? [];
    if (leaderStart && isRunning(Number(leader), leaderStart)) endProcessGroup(Number(leader));
    removeTree(folder);
  }
}

export function removeTree(folder: string): void {
  const options = { recursive: true, force: true, maxRetries: 3 };
  try {
    rmSync(folder, options);
  } catch (error) {
    if (errorCodeOf(error) !== 'EACCES') throw error;
    // Go's module cache, and some tests, leave folders that their owner may not write to.
    makeWritable(folder);
    rmSync(folder, options);
  }
}

function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) makeWritable(join(folder, entry.name));
  }
}
