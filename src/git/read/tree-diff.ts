import { refusal } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import { LIMITS } from '../../core/limits.js';
import { type FileState, idOf, kindOf, stateOf } from '../../core/objects/file-state.js';
import { entriesNotIn } from '../../core/objects/tree.js';
import { GitPipe } from '../pipe.js';
import type { GitLocation } from '../process.js';
import { NO_FILE } from '../settings.js';
import type { ObjectReader } from './objects.js';

/** `ignore = all` in .gitmodules hides a submodule even from plumbing, and a rename would hide its old path. */
export const RAW_DIFF = ['diff-tree', '--stdin', '-r', '-z', '--raw', '--no-renames', '--ignore-submodules=none'];

/** The index plays no part in comparing trees, and a large one is slow to load. */
export const WITHOUT_INDEX = { env: { GIT_INDEX_FILE: NO_FILE } };

/** How many more changed paths one judgement may hold. */
export interface PathBudget {
  left: number;
}

export const newPathBudget = (): PathBudget => ({ left: LIMITS.changedPaths });

/** Compares trees through one `git diff-tree`, which starts on first use. */
export class TreeDiffer {
  private started?: GitPipe;

  constructor(private readonly location: GitLocation) {}

  private start(): GitPipe {
    this.started ??= new GitPipe(this.location, RAW_DIFF, WITHOUT_INDEX);
    return this.started;
  }

  close(): void {
    this.started?.close();
  }

  async between(oldTree: string, newTree: string, budget = newPathBudget()): Promise<PathChange[]> {
    if (oldTree === newTree) return [];
    const pipe = this.start();
    const request = `${oldTree} ${newTree}`;
    // git echoes a line that is no object id, which marks the end of the answer.
    const changes = await pipe.ask(`${request}\nend\n`, async () => {
      if ((await pipe.readUntil('\n')) !== request) throw await pipe.failure();
      const found: PathChange[] = [];
      while ((await pipe.readBytes(1)).toString() === ':') {
        const [oldMode, newMode, oldId, newId] = (await pipe.readUntil('\0')).split(' ');
        const path = await pipe.readUntil('\0');
        if (--budget.left >= 0) found.push({ path, before: stateOf(oldMode, oldId), after: stateOf(newMode, newId) });
      }
      if ((await pipe.readUntil('\n')) !== 'nd') throw await pipe.failure();
      return found;
    });
    if (budget.left < 0) throw refusal('too-large', `the commits change more than ${LIMITS.changedPaths} paths`);
    return changes;
  }
}

/** The same from the trees' objects. For a few paths, that takes less time than git takes to start. */
export async function fewChangesBetween(
  objects: ObjectReader,
  before: FileState | undefined,
  after: FileState | undefined,
  path = '',
): Promise<PathChange[]> {
  if (before === after) return [];
  const treeOf = async (state?: FileState) =>
    state && kindOf(state) === 'folder' ? objects.tree(idOf(state)) : { id: '', bytes: Buffer.alloc(0) };
  const fileOf = (state?: FileState) => (state && kindOf(state) !== 'folder' ? state : null);
  const [older, newer] = await Promise.all([treeOf(before), treeOf(after)]);
  const [gone, come] = [entriesNotIn(older, newer), entriesNotIn(newer, older)];
  const below = await Promise.all(
    [...new Set([...gone.keys(), ...come.keys()])]
      .sort()
      .map((name) => fewChangesBetween(objects, gone.get(name), come.get(name), path ? `${path}/${name}` : name)),
  );
  const own = fileOf(before) === fileOf(after) ? [] : [{ path, before: fileOf(before), after: fileOf(after) }];
  return own.concat(below.flat());
}
