import { copyFileSync, lstatSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { impersonal, makeGitFolder } from '../../git/git-folder.js';
import { fieldsOf, gitOrNo } from '../../git/process.js';
import type { Repository } from '../../git/repository.js';

export type IgnoreRules = (entries: { path: string; isFolder: boolean }[]) => Promise<Set<string>>;

/**
 * Copies these .gitignore files aside, and answers by them alone. A plan or a test can write a .gitignore of its
 * own, and a personal exclude file would make one machine's verdict differ from another's.
 */
export async function freezeIgnoreRules(
  repository: Repository,
  checkout: string,
  files: string[],
  folder: string,
): Promise<IgnoreRules> {
  await makeGitFolder(repository, join(folder, '.git'), { bare: false });
  for (const file of files.filter((path) => lstatSync(join(checkout, path)).isFile())) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    copyFileSync(join(checkout, file), join(folder, file));
  }
  return async (entries) => {
    if (entries.length === 0 || files.length === 0) return new Set();
    // A pattern such as `build/` matches only what is a folder on disk.
    for (const { path, isFolder } of entries) if (isFolder) mkdirSync(join(folder, path), { recursive: true });
    const ignored = await gitOrNo(
      impersonal(repository.request, join(folder, '.git'), folder),
      ['check-ignore', '--no-index', '-z', '--stdin'],
      {
        input: entries.map(({ path }) => `./${path}\0`).join(''),
        env: { GIT_LITERAL_PATHSPECS: undefined },
      },
    );
    return new Set(fieldsOf(ignored).map((path) => path.slice(2)));
  };
}
