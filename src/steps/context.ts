import { existsSync, realpathSync } from 'node:fs';
import { basename, isAbsolute, join, relative, resolve } from 'node:path';
import type { Repository } from '../git/repository.js';
import { realLocation } from '../system/files.js';

export interface Progress {
  /** Says what a long step is doing. */
  progress(step: string): void;
  /** A count that only a terminal shows. */
  tick(count: string): void;
}

export interface Context extends Progress {
  repository: Repository;
  /** Where the user is, which may be below the repository's root. */
  cwd: string;
}

export const SILENT: Progress = { progress() {}, tick() {} };

/** A path from the command line, as a plan spells it: from the user's folder, unless only the root has its start. */
export function repositoryPath({ repository, cwd }: Context, given: string): string {
  const root = repository.cwd;
  if (isAbsolute(given)) return relative(root, join(realLocation(join(given, '..')), basename(given)));
  const [start = ''] = given.split('/');
  const from = !existsSync(join(cwd, start)) && existsSync(join(root, start)) ? root : realpathSync(cwd);
  return relative(root, resolve(from, given));
}
