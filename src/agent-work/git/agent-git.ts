import {
  appendFileSync,
  copyFileSync,
  cpSync,
  createReadStream,
  existsSync,
  readdirSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { keepObjects } from '../../changes/branches/kept-objects.js';
import { refusal } from '../../core/findings.js';
import type { Argv } from '../../core/policy/command.js';
import { singleLine } from '../../core/text.js';
import { markAsAgentCheckout, workFolderOf } from '../../git/agent-checkout.js';
import { makeGitFolder } from '../../git/git-folder.js';
import { git, gitFailed, gitIn, gitPath } from '../../git/process.js';
import { HEADS, isFullId, REMOTES } from '../../git/read/refs.js';
import type { Repository } from '../../git/repository.js';
import { FileEditor } from '../../system/file-editor.js';
import { assetPath } from '../../system/package.js';
import type { Invocation, Outcome } from '../../system/process.js';
import { removeTree } from '../../system/temp-folders.js';
import { agentGitDirOf, agentGitFileOf } from '../sandbox-policy.js';
import { copyLfsObjects } from './lfs-objects.js';

/** Runs a command in the agent's sandbox. */
export type InSandbox = (argv: Argv, more?: Pick<Invocation, 'input' | 'watch'>) => Promise<Outcome>;

export interface AgentTip {
  commit: string;
  /** Whether the checkout stands on that commit, on another, or in the middle of a rebase or a merge. */
  state: 'ready' | 'elsewhere' | 'unfinished';
}

const UNSHARED_WORK = new Map([
  ['stash', 'a stash'],
  ['tag', "a tag of the agent's"],
  ['commit', "commits of the agent's that are not on the branch"],
]);

/**
 * In its sandbox an agent has a git folder of its own, which borrows the user's objects. The gate writes that folder
 * only once, before any agent has. After that it takes nothing from it but object ids and checked objects.
 */
export class AgentGit {
  readonly gitDir: string;

  constructor(
    private readonly repository: Repository,
    private readonly checkout: string,
    private readonly branch: string,
    private readonly inSandbox: InSandbox,
  ) {
    this.gitDir = agentGitDirOf(checkout);
  }

  async createIfMissing(): Promise<void> {
    const { repository, checkout, gitDir, branch } = this;
    const { commonDir } = repository.paths;
    markAsAgentCheckout(checkout, await repository.config());
    if (existsSync(agentGitFileOf(checkout))) return;
    removeTree(gitDir);
    await makeGitFolder(repository, gitDir, { bare: false });
    const settings = {
      'include.path': join(commonDir, 'config'),
      // What follows the include beats it. A setting may depend on where the git folder lies.
      'user.name': await repository.setting('user.name'),
      'user.email': await repository.setting('user.email'),
      'core.bare': 'false',
      'core.worktree': checkout,
      'core.hooksPath': (await repository.setting('core.hookspath')) ?? join(commonDir, 'hooks'),
      'commit.gpgSign': 'false',
      'gc.auto': '0',
    };
    appendFileSync(join(gitDir, 'config'), Object.entries(settings).map(configLines).join(''));
    writeFileSync(join(gitDir, 'HEAD'), `ref: ${HEADS}${branch}\n`);
    const refs = await git(repository, ['for-each-ref', '--format=%(objectname) %(refname)', HEADS, 'refs/tags/']);
    await keepObjects(repository, checkout, refs.match(/^\w+/gm) ?? []);
    writeFileSync(join(gitDir, 'packed-refs'), `${refs}\n`);
    for (const [ref, to] of (await repository.branches()).symbolic)
      new FileEditor(gitDir).write(join(gitDir, ref), `ref: ${to}\n`);
    const shared = dirname(await gitPath(gitIn(repository.request, checkout), 'index'));
    for (const name of readdirSync(shared).filter((file) => /^(index$|sharedindex\.)/.test(file)))
      copyFileSync(join(shared, name), join(gitDir, name));
    writeFileSync(join(gitDir, 'user-branches'), await this.userBranches());
    for (const name of ['info', 'git-crypt'].filter((folder) => existsSync(join(commonDir, folder))))
      cpSync(join(commonDir, name), join(gitDir, name), { recursive: true });
    writeFileSync(agentGitFileOf(checkout), `gitdir: ${gitDir}\n`);
  }

  async bringBranchesIn(): Promise<void> {
    await keepObjects(this.repository, this.checkout, [...(await this.repository.branches()).commits.values()]);
    await this.ask('enter', await this.userBranches());
  }

  private async userBranches(): Promise<string> {
    const { commits, symbolic } = await this.repository.branches();
    return [...commits].flatMap(([ref, commit]) => (symbolic.has(ref) ? [] : `${ref} ${commit}\n`)).join('');
  }

  /** Afterwards the user's repository has that commit. */
  async fetchTip(): Promise<AgentTip> {
    const [commit = '', state] = (await this.ask('tip')).split(' ');
    await this.fetch(commit, 'commit');
    return { commit, state: state === 'ready' || state === 'elsewhere' ? state : 'unfinished' };
  }

  /** What only this git folder has, in words. */
  async unsharedWork(): Promise<string | undefined> {
    const format = '--format=%(refname) %(objectname)';
    const refs = await git(this.repository, ['for-each-ref', format, HEADS, REMOTES, 'refs/tags/']);
    return UNSHARED_WORK.get(await this.ask('unshared', `${refs}\n`));
  }

  /** The branch's tree with these files as they are on disk. The user's filters run on them in the sandbox. */
  async fetchTreeWith(paths: string[]): Promise<string> {
    const tree = await this.ask('tree', paths.map((path) => `${path}\0`).join(''));
    await this.fetch(tree, 'tree');
    return tree;
  }

  private async fetch(id: string, type: 'commit' | 'tree'): Promise<void> {
    const { repository } = this;
    if (!isFullId(id)) throw gitFailed('rev-parse', "the agent's git gave no object id");
    const known = [...new Set((await repository.branches()).commits.values())];
    await repository.request.temp.withFolder(async (folder) => {
      const pack = join(folder, 'pack');
      writeFileSync(pack, '');
      await this.ask('pack', `${id}\n`.concat(...known.map((commit) => `^${commit}\n`)), (chunk) =>
        appendFileSync(pack, chunk),
      );
      await git(repository, ['unpack-objects', '-q', '--strict'], { input: createReadStream(pack) });
    });
    // Both fail unless it is of that type, and all that it leads to is here.
    await git(repository, ['rev-parse', '--verify', `${id}^{${type}}`]);
    await git(repository, ['rev-list', '--quiet', '--objects', id, '--not', '--all']);
    await copyLfsObjects(this.gitDir, repository.paths.commonDir);
  }

  private async ask(question: string, input = '', write?: (chunk: Buffer) => void): Promise<string> {
    let answer = '';
    let complaint = '';
    const { exitCode, timedOut } = await this.inSandbox(
      ['/bin/sh', assetPath('agent-git.sh'), question, this.branch, this.repository.paths.commonDir],
      {
        input,
        watch(chunk, stream) {
          if (stream === 'stderr') complaint = (complaint + chunk).slice(-600);
          else if (write) write(chunk);
          else answer = (answer + chunk).slice(0, 200);
          return true;
        },
      },
    );
    if (exitCode === 0 && !timedOut) return answer.trim();
    if (/^bwrap:/m.test(complaint))
      throw refusal('sandbox-unavailable', `the agent's sandbox could not be started: ${singleLine(complaint)}`, {
        hint: 'mend what it reports, or set "sandbox": "off" in the contract.',
      });
    throw refusal('git-failed', `git failed in the agent's sandbox: ${singleLine(complaint)}`, {
      hint: `its settings and commits are in ${this.gitDir}. Without ${workFolderOf(this.checkout)}, gate goes on from the files on disk.`,
    });
  }
}

function configLines([key, value]: [string, string | undefined]): string {
  const [section, name] = key.split('.');
  return value === undefined ? '' : `[${section}]\n${name} = ${JSON.stringify(value)}\n`;
}
