import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ifPresent, textIfPresent } from '../system/files.js';
import type { RequestScope } from '../system/request.js';
import { type GitLocation, gitIn, linesOf } from './process.js';
import type { Repository } from './repository.js';

/** Makes a git folder that borrows the repository's objects, and has none of its settings, refs, hooks or excludes. */
export async function makeGitFolder(
  repository: Repository,
  gitDir: string,
  { bare }: { bare: boolean },
): Promise<void> {
  const { objectsDir, shallowFile } = repository.paths;
  const format = await repository.setting('extensions.objectformat');
  const extensions = format === 'sha256' ? '[extensions]\nobjectformat = sha256\n' : '';
  mkdirSync(join(gitDir, 'objects/info'), { recursive: true });
  mkdirSync(join(gitDir, 'refs/heads'), { recursive: true });
  writeFileSync(join(gitDir, 'objects/info/alternates'), `${objectsDir}\n`);
  writeFileSync(
    join(gitDir, 'config'),
    `[core]\nrepositoryformatversion = ${extensions ? 1 : 0}\nbare = ${bare}\n${extensions}`,
  );
  writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/none\n');
  ifPresent(() => copyFileSync(shallowFile, join(gitDir, 'shallow')));
}

/** Git in such a folder, without the user's or the system's settings, attributes and excludes. */
export function impersonal(request: RequestScope, gitDir: string, cwd = gitDir): GitLocation {
  const env = {
    ...gitIn(request, cwd).env,
    GIT_DIR: gitDir,
    HOME: gitDir,
    XDG_CONFIG_HOME: gitDir,
    GIT_CONFIG_GLOBAL: undefined,
    GIT_CONFIG_PARAMETERS: undefined,
    GIT_CONFIG_COUNT: undefined,

    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
  };
  return { request, cwd, env };
}

/** Its own, and those that it borrows from. */
export function objectFoldersOf({ paths: { objectsDir } }: Repository): string[] {
  const borrowed = linesOf(textIfPresent(join(objectsDir, 'info/alternates')));
  return [objectsDir, ...borrowed.map((other) => resolve(objectsDir, other))];
}
