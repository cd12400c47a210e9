import type { CommitNode } from '../../core/objects/commit-graph.js';
import { type FileState, idOf, kindOf } from '../../core/objects/file-state.js';
import { findEntry, type Tree } from '../../core/objects/tree.js';
import { GitPipe } from '../pipe.js';
import { type GitLocation, gitFailed } from '../process.js';

export interface ObjectInfo {
  id: string;
  type: string;
  size: number;
}

const MAX_CACHED = 256;

/** Keeps what was asked for last. */
function recently<T>(cache: Map<string, T>, id: string, load: () => T): T {
  const value = cache.get(id) ?? load();
  cache.delete(id);
  cache.set(id, value);
  if (cache.size > MAX_CACHED) cache.delete(cache.keys().next().value ?? id);
  return value;
}

/** Reads objects through one `git cat-file`, which starts on first use. */
export class ObjectReader {
  private started?: GitPipe;
  private readonly trees = new Map<string, Promise<Tree>>();

  private readonly commits = new Map<string, Promise<CommitNode>>();

  constructor(private readonly location: GitLocation) {}

  start(): GitPipe {
    this.started ??= new GitPipe(this.location, ['cat-file', '--batch-command']);
    return this.started;
  }

  close(): void {
    this.started?.close();
  }

  /** Undefined when git knows no such object. `name` may be any revision that fits on a line. */
  async info(name: string): Promise<ObjectInfo | undefined> {
    if (/[\n\r\0]/.test(name)) return undefined;
    const pipe = this.start();
    return pipe.ask(`info ${name}\n`, async () => parseHeader(await pipe.readUntil('\n')));
  }

  async sizeOf(id: string): Promise<number> {
    const info = await this.info(id);
    if (!info) throw missing(id);
    return info.size;
  }

  async read(id: string, type: 'blob' | 'tree' | 'commit'): Promise<Buffer> {
    const pipe = this.start();
    const object = await pipe.ask(`contents ${id}\n`, async () => {
      const info = parseHeader(await pipe.readUntil('\n'));
      return info && { ...info, bytes: (await pipe.readBytes(info.size + 1)).subarray(0, -1) };
    });
    if (object?.type !== type) throw missing(id);
    return object.bytes;
  }

  /** Undefined, with nothing read, for a blob over the limit. */
  async blobWithin(id: string, limitBytes: number): Promise<Buffer | undefined> {
    return (await this.sizeOf(id)) > limitBytes ? undefined : this.read(id, 'blob');
  }

  commit(id: string): Promise<CommitNode> {
    return recently(this.commits, id, () => this.readCommit(id));
  }

  tree(id: string): Promise<Tree> {
    return recently(this.trees, id, async () => ({ id, bytes: await this.read(id, 'tree') }));
  }

  private async readCommit(id: string): Promise<CommitNode> {
    const header = /^tree (\w+)\n((?:parent \w+\n)*)/.exec((await this.read(id, 'commit')).toString('latin1'));
    if (!header?.[1]) throw missing(id);
    return { id, tree: header[1], parents: header[2]?.match(/\w{40,}/g) ?? [] };
  }

  /** Walks the trees itself: `TREE:path` would say "missing" for a damaged repository too. */
  async stateAt(tree: string, path: string): Promise<FileState | undefined> {
    let state: FileState | undefined = `040000 ${tree}`;
    for (const name of path.split('/')) {
      if (state === undefined || kindOf(state) !== 'folder') return undefined;
      state = findEntry(await this.tree(idOf(state)), name)?.state;
    }
    return state;
  }

  async statesAt(tree: string, paths: Iterable<string>): Promise<Map<string, FileState>> {
    const states = new Map<string, FileState>();
    for (const path of paths) {
      const state = await this.stateAt(tree, path);
      if (state !== undefined) states.set(path, state);
    }
    return states;
  }
}

const missing = (id: string) => gitFailed('cat-file', `the object ${id} is missing or damaged`);

function parseHeader(line: string): ObjectInfo | undefined {
  const [, id, type, size] = /^([0-9a-f]{40,64}) (\w+) (\d+)$/.exec(line) ?? [];
  if (id && type) return { id, type, size: Number(size) };
  if (/ (missing|ambiguous)$/.test(line)) return undefined;
  throw gitFailed('cat-file', 'its answer could not be read');
}
