import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, refusal } from '../core/findings.js';
import { recallValue, rememberValue } from '../system/cache.js';
import { ifPresent, textIfPresent } from '../system/files.js';
import type { RequestScope } from '../system/request.js';
import { fieldsOf, type GitLocation, git, gitFailed } from './process.js';
import { ObjectReader } from './read/objects.js';
import { type Branches, readBranches } from './read/refs.js';
import { TreeDiffer } from './read/tree-diff.js';
import type { Environment } from './settings.js';

export interface RepositoryPaths {
  /** Absent in a bare repository. */
  root?: string;
  gitDir: string;
  commonDir: string;
  objectsDir: string;
  shallowFile: string;
}

/** Git's settings by key. Section and variable names are in lower case, as git prints them. */
export type Config = Map<string, string[]>;

/** The one reader of a repository. It looks at refs and settings once, so that one verdict sees one state. */
export class Repository implements GitLocation {
  readonly objects = new ObjectReader(this);
  readonly differ = new TreeDiffer(this);
  /** Nothing that lands rests on this reading, so what an earlier hook has left in the cache will do. */
  isOnlyFeedback = false;
  private readonly remembered = new Map<string, Promise<unknown>>();
  private knownConfig?: Promise<Config>;
  private knownBranches?: Promise<Branches>;

  /** `cwd` must be the top of the checkout, or the bare repository: below it, git would show only a part. */
  private constructor(
    readonly request: RequestScope,
    readonly cwd: string,
    readonly env: Environment,
    readonly paths: RepositoryPaths,
  ) {}

  static async open(request: RequestScope, folder: string, env: Environment = process.env): Promise<Repository> {
    if (!ifPresent(() => statSync(folder))?.isDirectory()) {
      throw refusal('usage', `there is no folder ${folder}`, { hint: 'name a folder of your repository.' });
    }
    const paths = await locate({ request, cwd: folder, env });
    const { root, gitDir } = paths;
    return new Repository(request, root ?? gitDir, { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: root }, paths);
  }

  /** Git starts a hook at the top of the checkout, and names a linked worktree's folder. That spares asking it. */
  static async forHook(request: RequestScope, cwd: string): Promise<Repository> {
    const gitDir = resolve(cwd, process.env.GIT_DIR ?? '.git');
    const isPlain = existsSync(join(cwd, '.git')) && existsSync(join(gitDir, 'HEAD'));
    if (!isPlain || Object.keys(process.env).some((name) => /^GIT_(COMMON|OBJECT|SHALLOW)_/.test(name)))
      return Repository.open(request, cwd);
    const commonDir = resolve(gitDir, textIfPresent(join(gitDir, 'commondir'))?.trimEnd() ?? '.');
    const [objectsDir, shallowFile] = [join(commonDir, 'objects'), join(commonDir, 'shallow')];
    return new Repository(request, cwd, { ...process.env }, { root: cwd, gitDir, commonDir, objectsDir, shallowFile });
  }

  root(): string {
    const { root } = this.paths;
    if (root !== undefined) return root;
    throw refusal('usage', 'this command needs a checkout', { hint: 'run it in a clone with a working tree.' });
  }

  config(): Promise<Config> {
    this.knownConfig ??= readConfig(this);
    return this.knownConfig;
  }

  async setting(key: string): Promise<string | undefined> {
    return (await this.config()).get(key)?.at(-1);
  }

  branches(): Promise<Branches> {
    this.knownBranches ??= readBranches(this);
    return this.knownBranches;
  }

  /** For what never changes, such as what a blob parses to. The key must hold the object's id. */
  remember<T>(key: string, load: () => Promise<T>): Promise<T> {
    const loading = (this.remembered.get(key) as Promise<T> | undefined) ?? load();
    this.remembered.set(key, loading);
    loading.catch(() => this.remembered.delete(key));
    return loading;
  }

  /** The same from one commit's hook to the next, for what git would have to be started for. Deepening a clone may change it. */
  async rememberForHooks<T>(key: string, load: () => Promise<T>): Promise<T> {
    if (!this.isOnlyFeedback || existsSync(this.paths.shallowFile)) return this.remember(key, load);
    const known = recallValue<T>('history', key);
    if (known !== undefined) return known;
    const value = await load();
    rememberValue('history', key, value);
    return value;
  }

  /** For a caller that knows which branches can matter, and has a quicker way to read those. */
  assumeBranches(branches: Promise<Branches>): void {
    this.knownBranches = branches;
  }

  /** After a fetch, which may have deepened history. */
  forgetEverything(): void {
    this.remembered.clear();
    this.forgetRefsAndSettings();
  }

  /** After a write, or a long wait. */
  forgetRefsAndSettings(): void {
    this.knownConfig = undefined;
    this.knownBranches = undefined;
  }

  close(): void {
    this.objects.close();
    this.differ.close();
  }
}

async function locate(location: GitLocation): Promise<RepositoryPaths> {
  const paths = ['--git-dir', '--git-common-dir', '--git-path', 'objects', '--git-path', 'shallow'];
  const flags = ['--path-format=absolute', ...paths, '--is-inside-work-tree', '--show-cdup'];
  const output = await git(location, ['rev-parse', ...flags]).catch((error: unknown) => {
    if (!messageOf(error).includes('not a git repository')) throw error;
    const lost = /not a git repository: (.*\/worktrees\/.*)/.exec(messageOf(error))?.[1];
    if (lost) {
      throw refusal('git-failed', `this worktree has lost its repository, which was at ${dirname(dirname(lost))}`, {
        hint: existsSync(dirname(dirname(lost)))
          ? 'git has forgotten this folder. Copy your edits out of it, and check the branch out again.'
          : 'if the repository has moved, run `git worktree repair` in its main checkout.',
        cause: error,
      });
    }
    throw refusal('usage', `${location.cwd} is not in a git repository`, {
      hint: 'go to your project, or run `git init`.',
      cause: error,
    });
  });
  const [gitDir, commonDir, objectsDir, shallowFile, inCheckout, wayUp = ''] = output.split('\n');
  if (
    !gitDir?.startsWith('/') ||
    !commonDir ||
    !objectsDir ||
    !shallowFile ||
    !/^(true|false)$/.test(`${inCheckout}`)
  ) {
    throw gitFailed('rev-parse', 'its answer could not be read; git 2.39 or later is needed');
  }
  const root = inCheckout === 'true' ? resolve(realpathSync.native(location.cwd), wayUp) : undefined;
  return { root, gitDir, commonDir, objectsDir, shallowFile };
}

async function readConfig(location: GitLocation): Promise<Config> {
  const config: Config = new Map();
  for (const entry of fieldsOf(await git(location, ['config', '-z', '--list']))) {
    const [key = '', ...lines] = entry.split('\n');
    config.set(key, [...(config.get(key) ?? []), lines.length > 0 ? lines.join('\n') : 'true']);
  }
  return config;
}

export const isOn = (setting: string | undefined) => /^(true|yes|on|[1-9]\d*)$/i.test(setting ?? '');
