import { existsSync, realpathSync } from 'node:fs';
import { isInside } from '../../system/files.js';

export interface Mount {
  at: string;
  flags: string[];
  /** Whether the host's own files are what appears there. */
  showsHost?: boolean;
}

/** Deeper mounts come later, so the most specific one decides. */
export const byDepth = (mounts: Mount[]) => mounts.toSorted((a, b) => a.at.length - b.at.length);

/** Whether a command would find the host's own file there. Below no mount it would. */
export function isVisible(mounts: Mount[], path: string): boolean {
  const deepest = byDepth(mounts).findLast(({ at }) => isInside(at, path));
  return deepest === undefined || deepest.showsHost === true;
}

/** Those that exist, each once, with links resolved. */
export const realPaths = (paths: string[]) => [...new Set(paths.filter(existsSync).map((path) => realpathSync(path)))];

/** Each path as it is named and where it really is, outer ones first. */
export function underBothNames(paths: string[]): { path: string; real: string }[] {
  return paths
    .flatMap((named) => {
      const real = realpathSync(named);
      return [real, named].map((path) => ({ path, real }));
    })
    .sort((a, b) => a.path.length - b.path.length);
}
