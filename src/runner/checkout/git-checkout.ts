import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import { idOf, isSubmodule } from '../../core/objects/file-state.js';
import { ancestorsOf } from '../../core/plan/paths.js';
import { makeGitFolder } from '../../git/git-folder.js';
import { fieldsOf, type GitOptions, git, gitIn } from '../../git/process.js';
import { hasCommit } from '../../git/read/history.js';
import { Repository } from '../../git/repository.js';
import { applyToIndex, onPrivateIndex, storeTestedTree } from '../../git/write/commits.js';
import { ifPresent } from '../../system/files.js';

/** Files come out as the tree has them, whatever the user prefers. Filters such as LFS and git-crypt still apply. */
const FAITHFUL = [
  'core.autocrlf=false',
  'core.eol=lf',
  'core.symlinks=true',
  'core.attributesFile=/dev/null',
  'submodule.recurse=false',
];

const THROWAWAY_IDENTITY = {
  GIT_AUTHOR_NAME: 'plangate',
  GIT_AUTHOR_EMAIL: '',
  GIT_COMMITTER_NAME: 'plangate',
  GIT_COMMITTER_EMAIL: '',
};

/**
 * A throwaway checkout. It has a .git of its own, which borrows the repository's objects and shares nothing else,
 * so no command can reach the user's settings or hooks through it. The gate itself never reads that .git.
 */
export class GitCheckout {
  /** Of the base, and of every tree that has been written since. */
  readonly submodules: Submodules = { notes: [], objectFolders: [] };
  private readonly baseIndex: string;

  constructor(
    private readonly repository: Repository,
    readonly path: string,
    private readonly workspace: string,
    private readonly baseCommit: string,
    private readonly mainCheckout: string,
  ) {
    this.baseIndex = join(workspace, 'base-index');
  }

  /** Writes the base commit's tested tree, and the submodules that the main checkout has. Gives that tree's id. */
  async create(): Promise<string> {
    const { repository, path, mainCheckout, submodules } = this;
    const tree = await storeTestedTree(repository, (await repository.objects.commit(this.baseCommit)).tree);
    await writeTree(repository, tree, { folder: path, indexFile: this.baseIndex, mainCheckout, submodules });
    await makeGitFolder(repository, join(path, '.git'), { bare: false });
    // An installer that asks git where hooks go must not be sent to a folder that the user's repositories share.
    if (/^[/~]/.test((await repository.setting('core.hookspath')) ?? '')) {
      appendFileSync(join(path, '.git/config'), '[core]\nhooksPath = .git/hooks\n');
    }
    // Builds that take their version from `git describe` need the tags.
    const tags = await git(repository, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags/']);
    writeFileSync(join(path, '.git/packed-refs'), tags && `${tags}\n`);
    pointHead(path, this.baseCommit, this.baseIndex);
    return tree;
  }

  /** Turns a checkout of the base into one of the base with these changes, and gives that tree's id. */
  async apply(changes: PathChange[]): Promise<string> {
    const { repository, path, mainCheckout, submodules } = this;
    const indexFile = join(this.workspace, 'index');
    copyFileSync(this.baseIndex, indexFile);
    const tree = await applyToIndex(repository, indexFile, changes);
    for (const change of changes) {
      if (change.after === null || isSubmodule(change.before)) removeWithEmptyParents(path, change.path);
    }
    const input = changes.flatMap((change) => (change.after === null ? [] : `${change.path}\0`)).join('');
    const options = writingInto(repository, path, indexFile);
    if (input)
      await git(
        { request: repository.request, cwd: path, env: repository.env },
        ['checkout-index', '--force', '-z', '--stdin'],
        {
          ...options,
          input,
        },
      );
    for (const change of changes) {
      if (!isSubmodule(change.after)) continue;
      await fillSubmodule(repository, change.path, idOf(change.after), {
        folder: path,
        indexFile,
        mainCheckout,
        submodules,
      });
    }
    const args = ['commit-tree', '-p', this.baseCommit, '-m', 'The tested tree', tree];
    pointHead(path, await git(repository, args, { env: THROWAWAY_IDENTITY }), indexFile);
    return tree;
  }
}

function pointHead(folder: string, commit: string, indexFile: string): void {
  writeFileSync(join(folder, '.git/HEAD'), `${commit}\n`);
  copyFileSync(indexFile, join(folder, '.git/index'));
}

function writingInto(repository: Repository, folder: string, indexFile: string): GitOptions {
  const { env, settings } = onPrivateIndex(indexFile);
  // git-crypt keeps its key in the common folder, which is why it stays locked in a linked worktree.
  const { commonDir } = repository.paths;
  return { env: { ...env, GIT_DIR: commonDir, GIT_WORK_TREE: folder }, settings: [...settings, ...FAITHFUL] };
}

export interface Submodules {
  notes: Note[];
  /** Where the filled ones borrow their objects. */
  objectFolders: string[];
}

interface Destination {
  folder: string;
  indexFile: string;
  mainCheckout: string;
  submodules: Submodules;
}

async function writeTree(repository: Repository, tree: string, destination: Destination): Promise<void> {
  const { folder, indexFile } = destination;
  mkdirSync(folder, { recursive: true });
  const location = { request: repository.request, cwd: folder, env: repository.env };
  const options = writingInto(repository, folder, indexFile);
  await git(location, ['read-tree', '--reset', '-u', tree], options);
  if (!existsSync(join(folder, '.gitmodules'))) return;

  for (const entry of fieldsOf(await git(location, ['ls-files', '--stage', '-z'], options))) {
    const [, commit, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    if (commit && path) await fillSubmodule(repository, path, commit, destination);
  }
}

async function fillSubmodule({ request }: Repository, path: string, commit: string, outer: Destination): Promise<void> {
  const { submodules } = outer;
  const [folder, source] = [join(outer.folder, path), join(outer.mainCheckout, path)];
  const indexFile = `${outer.indexFile}-sub`;
  if (!existsSync(join(source, '.git'))) {
    const message = 'a submodule stays empty, because the main checkout lacks it';
    if (!submodules.notes.some((noted) => noted.path === path))
      submodules.notes.push(note('submodule-empty', message, { path }));
    return;
  }
  const submodule = await Repository.open(request, source, gitIn(request, source).env);
  try {
    if (!(await hasCommit(submodule, commit))) {
      throw refusal('setup-failed', `the submodule ${source} lacks the pinned commit ${commit}`, {
        hint: 'run `git fetch` there.',
      });
    }
    rmSync(indexFile, { force: true });
    await writeTree(submodule, commit, { folder, indexFile, mainCheckout: source, submodules });
    await makeGitFolder(submodule, join(folder, '.git'), { bare: false });
    pointHead(folder, commit, indexFile);
    submodules.objectFolders.push(submodule.paths.objectsDir);
  } finally {
    submodule.close();
  }
}

/** As git does: to Python, an empty folder is still a package. */
function removeWithEmptyParents(root: string, path: string): void {
  rmSync(join(root, path), { recursive: true, force: true });
  for (const parent of ancestorsOf(path).reverse()) {
    if (ifPresent(() => readdirSync(join(root, parent)))?.length !== 0) return;
    rmdirSync(join(root, parent));
  }
}
