import { impersonal, makeGitFolder } from '../git-folder.js';
import { fieldsOf, git, gitFailed } from '../process.js';
import type { Repository } from '../repository.js';
import { isFullId } from './refs.js';

export interface AutomaticMerge {
  /** Absent when the two commits conflict. */
  tree?: string;
  conflicts: string[];
}

/**
 * Git's automatic merge of each pair of commits. It runs in a folder of its own, because `merge-tree` obeys the
 * checkout's attributes, merge drivers and settings.
 */
export async function automaticMerges(repository: Repository, pairs: string[][]): Promise<AutomaticMerge[]> {
  if (pairs.length === 0) return [];
  await fetchWhatPartialCloneLacks(repository, pairs);
  const output = await repository.request.temp.withFolder(async (gitDir) => {
    await makeGitFolder(repository, gitDir, { bare: true });
    const flags = ['--stdin', '--write-tree', '--name-only', '--no-messages', '-z', '--allow-unrelated-histories'];
    return git(impersonal(repository.request, gitDir), ['merge-tree', ...flags], {
      input: pairs.map((pair) => `${pair.join(' ')}\n`).join(''),
      env: {
        GIT_OBJECT_DIRECTORY: repository.paths.objectsDir,
        // In pre-receive the object folder holds only what is being pushed.
        GIT_ALTERNATE_OBJECT_DIRECTORIES: repository.env.GIT_ALTERNATE_OBJECT_DIRECTORIES,
      },
    });
  });
  const answers = output.split('\0\0');
  return pairs.map((_pair, index) => {
    const [clean, tree = '', ...conflicts] = fieldsOf(`${answers[index]}\0`);
    if (!isFullId(tree)) throw gitFailed('merge-tree', 'its answer could not be read');
    return { tree: clean === '1' ? tree : undefined, conflicts };
  });
}

/** The separate folder knows no remote. A diff in the real one fetches the files that a merge reads. */
async function fetchWhatPartialCloneLacks(repository: Repository, pairs: string[][]): Promise<void> {
  if (![...(await repository.config()).keys()].some((key) => /\.(promisor|partialclone)$/.test(key))) return;
  for (const [left, right] of pairs) {
    for (const range of [`${left}...${right}`, `${right}...${left}`]) {
      await git(repository, ['diff', '--shortstat', '--no-ext-diff', '--no-textconv', range, '--']);
    }
  }
}
