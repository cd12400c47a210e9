import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fieldsOf, git } from '../process.js';
import type { Repository } from '../repository.js';
import { NO_FILE } from '../settings.js';

/**
 * Those of the paths that have a `filter` attribute, under these .gitattributes files and the user's own.
 * They are written to a folder of their own, since git before 2.40 reads attributes from no commit.
 */
export function filteredAmong(
  repository: Repository,
  paths: string[],
  attributeFiles: Map<string, Buffer>,
): Promise<string[]> {
  const { request, env } = repository;
  return request.temp.withFolder(async (folder) => {
    for (const [path, bytes] of attributeFiles) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), bytes);
    }
    const output = await git({ request, cwd: folder, env }, ['check-attr', '-z', '--stdin', 'filter'], {
      input: paths.map((path) => `${path}\0`).join(''),
      env: { GIT_DIR: repository.paths.gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: NO_FILE },
    });
    // Each answer is a path, the attribute and its value.
    const fields = fieldsOf(output);
    return paths.filter((_path, index) => !['unspecified', 'unset'].includes(fields[3 * index + 2] ?? ''));
  });
}
