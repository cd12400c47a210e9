import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { sha256 } from '../core/objects/ids.js';
import { errorCodeOf, ifPresent, textIfPresent } from './files.js';

/** Process ids mean something on one host and in one namespace only, and a temporary folder may be shared. */
export function processScope(): string {
  return sha256(`${hostname()} ${ifPresent(() => readlinkSync('/proc/self/ns/pid'))}`).slice(0, 4);
}

/** Tells a process from a later one with the same id. Undefined for a dead one, and where there is no /proc. */
export function startTimeOf(pid: number): string | undefined {
  try {
    const fields = textIfPresent(`/proc/${pid}/stat`)?.split(') ').at(-1)?.split(' ');
    return fields?.[0] === 'Z' ? undefined : fields?.[19];
  } catch (error) {
    if (errorCodeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
}

export function isRunning(pid: number, startTime: string | undefined): boolean {
  return startTime ? startTimeOf(pid) === startTime : signal(pid, 0);
}

/** Names a process in a file, for `isMarkedProcessRunning`. */
export const processMark = (pid = process.pid) => `${processScope()} ${pid} ${startTimeOf(pid) ?? ''}`;

/** A lock lapses while its holder is suspended, so the holder's own life counts as well. */
export function isMarkedProcessRunning(file: string): boolean {
  const [scope, pid, startTime] = textIfPresent(file)?.split(' ') ?? [];
  return scope === processScope() && isRunning(Number(pid), startTime);
}

export function endProcessGroup(leader: number): void {
  signal(-leader, 'SIGKILL');
}

/** Ends what has left its process group, as far as /proc shows it, by a variable that only one command was given. */
export function endProcessesWith(variable: string): void {
  for (const pid of (ifPresent(() => readdirSync('/proc')) ?? []).map(Number).filter(Boolean)) {
    try {
      if (readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(variable)) signal(pid, 'SIGKILL');
    } catch {
      // It has ended, or is another user's.
    }
  }
}

/** False when nothing is there to receive it. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    return errorCodeOf(error) !== 'ESRCH';
  }
}
