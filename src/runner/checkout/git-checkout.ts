import { appendFileSync, copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Note, note, refusal } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import { idOf, isSubmodule } from '../../core/objects/file-state.js';
import { ownFilters } from '../../git/agent-checkout.js';
import { makeGitFolder } from '../../git/git-folder.js';
import { fieldsOf, type GitOptions, git, gitIn, linesOf } from '../../git/process.js';
import { hasCommit } from '../../git/read/history.js';
import { HEADS, REMOTES } from '../../git/read/refs.js';
import { trackedSubmodules } from '../../git/read/tracked-files.js';
import { Repository } from '../../git/repository.js';
import { applyToIndex, checkOutFrom, onPrivateIndex, storeTestedTree } from '../../git/write/commits.js';

/** Files come out as the tree has them, whatever the user prefers. Filters such as LFS and git-crypt still apply. */
const FAITHFUL = [
  'core.autocrlf=false',
  'core.eol=lf',
  'core.symlinks=true',
  'core.attributesFile=/dev/null',
  'submodule.recurse=false',
  // A checkout that is kept is trusted only as far as git can see that nothing has touched it.
  'core.checkStat=default',
  'core.trustCtime=true',
  'core.fileMode=true',
];

/** Scripts ask which branch they are on. */
const TESTED_BRANCH = `${HEADS}gate-test`;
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
  /** The base's commit as commands see it: without the evidence, which no checkout has. */
  private baseCommit: string;
  constructor(
    private readonly repository: Repository,
    private readonly base: { baseCommit: string; baseBranch: string | undefined },
    private readonly mainCheckout: string,
    private readonly baseIndex: string,
  ) {
    this.baseCommit = base.baseCommit;
  }

  /**
   * Makes a folder hold the base commit's tested tree, and the submodules that the main checkout has. Gives that tree's
   * id. Where the index describes an earlier tree in that folder, git writes only what differs on disk.
   */
  async writeBase(folder: string): Promise<string> {
    const { repository, mainCheckout, submodules } = this;
    const whole = (await repository.objects.commit(this.base.baseCommit)).tree;
    const tree = await storeTestedTree(repository, whole);
    if (tree !== whole) this.baseCommit = await this.commit(tree, this.base.baseCommit);
    await writeTree(repository, tree, { folder, indexFile: this.baseIndex, mainCheckout, submodules });
    return tree;
  }

  /** What `git ls-files` says of the base in that folder. */
  async listBase(folder: string, args: string[]): Promise<string[]> {
    const { request, env } = this.repository;
    const options = await writingInto(this.repository, folder, this.baseIndex);
    return fieldsOf(await git({ request, cwd: folder, env }, ['ls-files', '-z', ...args], options));
  }

  async makeGitDir(gitDir: string): Promise<void> {
    const { repository } = this;
    await makeGitFolder(repository, gitDir, { bare: false });
    // An installer that asks git where hooks go must not be sent to a folder that the user's repositories share.
    if (/^[/~]/.test((await repository.setting('core.hookspath')) ?? '')) {
      appendFileSync(join(gitDir, 'config'), '[core]\nhooksPath = .git/hooks\n');
    }
    // Its address may hold a token.
    const origin = (await repository.setting('remote.origin.url'))?.replace(/^(https?:\/\/)[^/]*@/, '$1');
    if (origin) appendFileSync(join(gitDir, 'config'), `[remote "origin"]\nurl = ${JSON.stringify(origin)}\n`);
    writeFileSync(join(gitDir, 'packed-refs'), await this.packedRefs());
    pointHead(gitDir, this.baseCommit, this.baseIndex, TESTED_BRANCH);
  }

  /** The user's tags and branches, for `git describe` and `git diff main`. The target, under each name, is the base. */
  private async packedRefs(): Promise<string> {
    const { baseBranch } = this.base;
    const format = '--format=%(objectname) %(refname) %(symref)';
    const listed = linesOf(await git(this.repository, ['for-each-ref', format, HEADS, REMOTES, 'refs/tags/']));
    const isTarget = (ref: string) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, '') === baseBranch;
    const refs = new Map(baseBranch === undefined ? [] : [[HEADS + baseBranch, this.baseCommit]]);
    for (const [id = '', ref = '', pointsAt = ''] of listed.map((line) => line.split(' ')))
      refs.set(ref, isTarget(ref) || isTarget(pointsAt) ? this.baseCommit : id);
    return [...refs].map(([ref, id]) => `${id} ${ref}\n`).join('');
  }

  private commit(tree: string, parent: string): Promise<string> {
    return git(this.repository, ['commit-tree', '-p', parent, '-m', 'The tested tree', tree], {
      env: THROWAWAY_IDENTITY,
    });
  }

  /** A throwaway home gets the few settings of the user's without which a test could not make a commit of its own. */
  async writeUserSettings(home: string): Promise<void> {
    const lines = [];
    for (const key of ['user.name', 'user.email', 'init.defaultbranch']) {
      const value = await this.repository.setting(key);
      if (value !== undefined) lines.push(`[${key.replace('.', ']\n')} = ${JSON.stringify(value)}\n`);
    }
    writeFileSync(join(home, '.gitconfig'), lines.join(''));
  }

  /** Writes the files that these changes give the base, makes `gitDir` stand on that tree, and gives its id. */
  writeEdits(changes: PathChange[], folder: string, gitDir: string): Promise<string> {
    const { repository, mainCheckout, submodules } = this;
    const { request, env } = repository;
    return request.temp.withFolder(async (scratch) => {
      const indexFile = join(scratch, 'index');
      copyFileSync(this.baseIndex, indexFile);
      const tree = await applyToIndex(repository, indexFile, changes);
      const written = changes.flatMap(({ path, after }) => (after === null ? [] : path));
      const standing = { request, cwd: ownFilters(await repository.config()).length > 0 ? mainCheckout : folder, env };
      const options = await writingInto(repository, folder, indexFile);
      const [commit] = await Promise.all([
        this.commit(tree, this.baseCommit),
        written.length > 0 && checkOutFrom(standing, folder, written, options),
      ]);
      for (const { path, after } of changes) {
        if (isSubmodule(after))
          await fillSubmodule(repository, path, idOf(after), { folder, indexFile, mainCheckout, submodules });
      }
      pointHead(gitDir, commit, indexFile, TESTED_BRANCH);
      return tree;
    });
  }
}

/** Setup may have left links in their place. */
function pointHead(gitDir: string, commit: string, indexFile: string, ref = 'HEAD'): void {
  for (const name of ['HEAD', 'index', ref]) rmSync(join(gitDir, name), { force: true });
  writeFileSync(join(gitDir, 'HEAD'), `ref: ${ref}\n`);
  writeFileSync(join(gitDir, ref), `${commit}\n`);
  copyFileSync(indexFile, join(gitDir, 'index'));
}

async function writingInto(repository: Repository, folder: string, indexFile: string): Promise<GitOptions> {
  const { env, settings } = await onPrivateIndex(repository, indexFile);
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
  const options = await writingInto(repository, folder, indexFile);
  const hasOwnFilters = ownFilters(await repository.config()).length > 0;
  await git(location, ['read-tree', '--reset', ...(hasOwnFilters ? [] : ['-u']), tree], options);
  if (hasOwnFilters) await checkOutFrom({ ...location, cwd: destination.mainCheckout }, folder, 'all', options);
  if (!existsSync(join(folder, '.gitmodules'))) return;

  for (const { path, commit } of await trackedSubmodules(location, options))
    await fillSubmodule(repository, path, commit, destination);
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
    pointHead(join(folder, '.git'), commit, indexFile);
    submodules.objectFolders.push(submodule.paths.objectsDir);
  } finally {
    submodule.close();
  }
}
