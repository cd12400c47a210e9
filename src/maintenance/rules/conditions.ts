import { type Finding, finding } from '../../core/findings.js';
import { counted, quote } from '../../core/text.js';

export interface CommandEnd {
  exitCode: number;
  timedOut: boolean;
  startError?: string;
  tail: string;
}

export interface RecentWrite {
  path: string;
  ageSeconds: number;
}

/** A condition, with what was seen of it. */
export type Observation =
  | { quiet: string; seconds: number; newest?: RecentWrite }
  | { changed: string; differs: boolean }
  | { exists: string; present: boolean }
  | { command: string; end: CommandEnd };

type Code = 'dry-run-failed' | 'state-unsafe' | 'tool-failed' | 'postcondition-failed';

export function commandFindings(name: string, end: CommandEnd, code: Code): Finding[] {
  if (end.startError) {
    return [
      finding('command-not-found', `${name} could not start: ${end.startError}`, {
        hint: 'install it, or put it on PATH.',
      }),
    ];
  }
  if (end.exitCode === 0 && !end.timedOut) return [];
  return [
    finding(code, `${name} ${end.timedOut ? 'did not finish in time' : `failed with exit ${end.exitCode}`}`, {
      excerpt: end.tail || undefined,
    }),
  ];
}

export function conditionFindings(observations: Observation[], code: Code): Finding[] {
  return observations.flatMap((seen) => {
    if ('command' in seen) return commandFindings(`the condition ${quote(seen.command)}`, seen.end, code);
    if ('exists' in seen) {
      const hint = code === 'state-unsafe' ? 'make it first, then ask again.' : undefined;
      return seen.present ? [] : finding(code, `${seen.exists} does not exist`, { path: seen.exists, hint });
    }
    if ('changed' in seen) {
      const hint = 'the tool changed nothing there, so there is nothing to do.';
      return seen.differs ? [] : finding(code, `${seen.changed} was already clean or up to date`, { hint });
    }
    if (!seen.newest) return [];
    const { path, ageSeconds } = seen.newest;
    const state =
      ageSeconds < -1
        ? 'has a time in the future'
        : `modified ${counted(Math.max(0, Math.floor(ageSeconds)), 'second')} ago`;
    return finding(code, `${seen.quiet} has not been quiet for ${seen.seconds} seconds`, { path, state });
  });
}
