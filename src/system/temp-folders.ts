import {
  chmodSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorCodeOf, ifPresent, textIfPresent } from './files.js';
import { endProcessGroup, isRunning, processScope, startTimeOf } from './liveness.js';

const GROUP_FILE = 'process-group';

/** One request's temporary files, all below one private folder that is made on first use. */
export class TempFolders {
  private root?: string;
  private count = 0;

  async withFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = join(this.rootFolder(), `${++this.count}`);
    mkdirSync(folder);
    try {
      return await work(folder);
    } finally {
      removeTree(folder);
    }
  }

  /** A command outlives a gate that is killed with -9. The record lets the next run end it. Gives its eraser. */
  recordProcessGroup(leader: number): () => void {
    const file = join(this.rootFolder(), `${GROUP_FILE}-${leader}`);
    writeFileSync(file, `${leader} ${startTimeOf(leader) ?? ''}`);
    return () => rmSync(file, { force: true });
  }

  remove(): void {
    if (this.root) removeTree(this.root);
    this.root = undefined;
  }

  /** Its name says who owns it, so that a later run can tell when it was abandoned. */
  private rootFolder(): string {
    if (this.root) return this.root;
    tidyAbandonedFolders();
    const owner = `${processScope()}-${process.pid}-${startTimeOf(process.pid) ?? ''}`;
    this.root = mkdtempSync(join(realpathSync(tmpdir()), `plangate-${owner}-`));
    return this.root;
  }
}

function tidyAbandonedFolders(): void {
  const pattern = new RegExp(`^plangate-${processScope()}-(\\d+)-(\\d*)-\\w{6}$`);
  for (const name of readdirSync(tmpdir())) {
    const [, pid, startTime] = pattern.exec(name) ?? [];
    if (!pid || isRunning(Number(pid), startTime)) continue;
    const folder = join(tmpdir(), name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) continue;
    for (const record of (ifPresent(() => readdirSync(folder)) ?? []).filter((file) => file.startsWith(GROUP_FILE))) {
      const [leader, leaderStart] = textIfPresent(join(folder, record))?.split(' ') ?? [];
      if (leaderStart && isRunning(Number(leader), leaderStart)) endProcessGroup(Number(leader));
    }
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
