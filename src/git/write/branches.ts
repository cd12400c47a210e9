import { simpleGit } from 'simple-git';
import { messageOf, Refusal, refusal } from '../../core/findings.js';
import { singleLine } from '../../core/text.js';
import { git, gitFailed, gitIn, gitOrNo } from '../process.js';
import { HEADS } from '../read/refs.js';
import { checkoutOn, isBeingRebased } from '../read/worktrees.js';
import type { Repository } from '../repository.js';

const PASSED_VARIABLES = ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM', 'GIT_EXEC_PATH'];

/** Worktrees, branches and merges. No verdict rests on what these print. */
async function porcelain(folder: string, args: string[], settings: string[] = []): Promise<void> {
  let killed = false;
  const client = simpleGit({
    baseDir: folder,
    config: ['core.hooksPath=/dev/null', ...settings],
    allowConfig: ['core.hooksPath', 'safe.bareRepository'],
    allowEnvironment: PASSED_VARIABLES,
    completion: { onExit: false },
    // By itself simple-git takes a silent failure, or a killed git, for success.
    errors: (error, { exitCode, stdErr }) => {
      killed = exitCode === null;
      if (exitCode === 0) return error;
      return new Error(Buffer.concat(stdErr).toString() || `it ended with ${killed ? 'a signal' : `exit ${exitCode}`}`);
    },
  });
  await client.raw(args).catch((error: unknown) => {
    throw gitFailed(args[0], singleLine(messageOf(error)), { killed });
  });
}

export function addWorktree(repository: Repository, path: string, commit: string): Promise<void> {
  return porcelain(repository.cwd, ['worktree', 'add', '--detach', path, commit]);
}

/** For when the user may be in a worktree that goes. Git takes the common folder for a bare repository. */
function inCommonFolder({ paths }: Repository, args: string[]): Promise<void> {
  return porcelain(paths.commonDir, args, ['safe.bareRepository=all']);
}

/** With whatever it holds. */
export function removeWorktree(repository: Repository, path: string): Promise<void> {
  return inCommonFolder(repository, ['worktree', 'remove', '--force', '--force', path]);
}

export function deleteBranch(repository: Repository, branch: string): Promise<void> {
  return inCommonFolder(repository, ['branch', '-D', branch]);
}

export interface Advance {
  /** Absent for a detached HEAD. */
  branch?: string;
  from: string;
  to: string;
}

/** Moves a branch, and a checkout that is on it, only if it is still at `from`. Unsaved work stays as it is. */
export async function advanceBranch(repository: Repository, { branch, from, to }: Advance): Promise<void> {
  if (branch !== undefined && isBeingRebased(repository.paths.commonDir, branch)) {
    throw refusal('checkout-busy', `${branch} is being rebased`, {
      hint: 'finish or abort the rebase, then try again.',
    });
  }
  const checkout = branch === undefined ? repository.root() : await checkoutOn(repository, branch);
  const ref = branch === undefined ? 'HEAD' : HEADS + branch;
  const requireUnmoved = async () => {
    if ((await gitOrNo(repository, ['rev-parse', '--verify', '--quiet', ref])) === from) return;
    throw refusal('branch-moved', `${branch ?? 'HEAD'} has moved in the meantime`);
  };
  await requireUnmoved();
  try {
    if (checkout === undefined) await git(repository, ['update-ref', '-m', 'gate', ref, to, from]);
    else await fastForward(checkout, branch, to);
  } catch (error) {
    await requireUnmoved();
    if (error instanceof Refusal && /would be overwritten|not concluded|unmerged files/.test(error.message)) {
      throw refusal('checkout-busy', `unsaved work in ${checkout} is in the way`, { detail: error.message });
    }
    throw error;
  }
  repository.forgetRefsAndSettings();
}

async function fastForward(checkout: string, branch: string | undefined, to: string): Promise<void> {
  const flags = ['--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
  await porcelain(checkout, ['merge', ...flags, to]);
  if ((await git(gitIn(checkout), ['rev-parse', 'HEAD'])) !== to) {
    throw refusal('branch-moved', `${branch ?? 'HEAD'} has moved in the meantime`);
  }
}
