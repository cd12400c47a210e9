import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, refusal } from '../../core/findings.js';
import type { CommitStyle, PathChange } from '../../core/generated/types.js';
import { idOf, modeOf, PLAIN_FILE_MODE } from '../../core/objects/file-state.js';
import { withoutEvidence } from '../../core/objects/ids.js';
import { commitMessage } from '../../core/policy/commit-message.js';
import type { GitLocation } from '../process.js';
import { type GitOptions, git, gitPath } from '../process.js';
import { isOn, type Repository } from '../repository.js';
import { withoutHooks } from '../settings.js';

/** Git on an index of its own, complete whatever the user's checkout leaves out, with none of the user's hooks. */
export async function onPrivateIndex(
  repository: Repository,
  indexFile: string,
): Promise<GitOptions & { settings: string[] }> {
  const off = ['core.sparseCheckout', 'index.sparse', 'core.splitIndex', 'core.fsmonitor', 'core.ignoreCase'];
  return {
    env: { GIT_INDEX_FILE: indexFile },
    settings: [...off.map((key) => `${key}=false`), ...withoutHooks((await repository.config()).keys())],
  };
}

export function storeBlob(repository: Repository, bytes: Buffer): Promise<string> {
  return git(repository, ['hash-object', '-w', '--no-filters', '--stdin'], { input: bytes });
}

/** With one git for them all. */
export async function storeBlobs(repository: Repository, blobs: Buffer[]): Promise<void> {
  if (blobs.length === 0) return;
  await repository.request.temp.withFolder((folder) => {
    const files = blobs.map((bytes, index) => {
      writeFileSync(join(folder, `${index}`), bytes);
      return join(folder, `${index}`);
    });
    return git(repository, ['hash-object', '-w', '--no-filters', '--', ...files]);
  });
}

export async function storeFile(repository: Repository, path: string, bytes: Buffer): Promise<PathChange> {
  return { path, before: null, after: `${PLAIN_FILE_MODE} ${await storeBlob(repository, bytes)}` };
}

export async function storeTestedTree(repository: Repository, tree: string): Promise<string> {
  const tested = withoutEvidence(await repository.objects.tree(tree));
  if (tested.id === tree) return tree;
  return git(repository, ['hash-object', '-w', '-t', 'tree', '--stdin'], { input: tested.bytes });
}

/** Applies changes, whose blobs are stored, to a private index, and gives its tree. */
export async function applyToIndex(repository: Repository, indexFile: string, changes: PathChange[]): Promise<string> {
  // Deletions first: a file may make way for a folder, or a folder for a file.
  const records = changes
    .toSorted((a, b) => Number(b.after === null) - Number(a.after === null))
    .map(({ path, before, after }) =>
      after === null ? `0 ${idOf(before ?? '')}\t${path}\0` : `${modeOf(after)} ${idOf(after)}\t${path}\0`,
    );
  const options = await onPrivateIndex(repository, indexFile);
  if (records.length > 0)
    await git(repository, ['update-index', '-z', '--index-info'], { ...options, input: records.join('') });
  return git(repository, ['write-tree'], options);
}

export function treeWith(repository: Repository, tree: string, changes: PathChange[]): Promise<string> {
  return repository.request.temp.withFolder(async (folder) => {
    const indexFile = join(folder, 'index');
    await git(repository, ['read-tree', tree], await onPrivateIndex(repository, indexFile));
    return applyToIndex(repository, indexFile, changes);
  });
}

/** A commit's tree with these files as they are on disk, or without those that are gone. */
export function treeWithWorkingFiles(repository: Repository, commit: string, paths: string[]): Promise<string> {
  return repository.request.temp.withFolder(async (folder) => {
    const options = await onPrivateIndex(repository, join(folder, 'index'));
    await git(repository, ['read-tree', commit], options);
    await git(repository, ['update-index', '--add', '--remove', '--replace', '--', ...paths], options);
    return git(repository, ['write-tree'], options);
  });
}

/** `head` if the checkout is clean. Otherwise a commit on it that no ref leads to, and whose id depends on the files alone. */
export function commitOfWorkingTree(repository: Repository, head: string): Promise<string> {
  return repository.request.temp.withFolder(async (folder) => {
    const [index, own] = [await gitPath(repository, 'index'), join(folder, 'index')];
    const options = await onPrivateIndex(repository, own);
    // The user's index knows which files are unchanged, and which a sparse checkout leaves out.
    if (existsSync(index)) cpSync(index, own, { preserveTimestamps: true });
    await git(repository, ['add', '--all', '--', repository.root()], options);
    const tree = await git(repository, ['write-tree'], options);
    if (tree === (await repository.objects.commit(head)).tree) return head;
    const person = 'gate <> 0 +0000';
    const input = `tree ${tree}\nparent ${head}\nauthor ${person}\ncommitter ${person}\n\nThe working tree\n`;
    return git(repository, ['hash-object', '-w', '-t', 'commit', '--stdin'], { input });
  });
}

/** Asked before any long work, which would be wasted if its commit could not be made. */
export async function requireIdentity(repository: Repository): Promise<void> {
  try {
    await Promise.all(['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map((name) => git(repository, ['var', name])));
  } catch (error) {
    if (!/identity unknown|ident name/.test(messageOf(error))) throw error;
    throw refusal('git-failed', 'git has no identity to make a commit with', {
      hint: 'run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
      cause: error,
    });
  }
}

/** `given` is the user's own message, which is taken whole. */
export async function composeMessage(
  repository: Repository,
  style: CommitStyle,
  subject: string,
  given?: string,
): Promise<string> {
  if (given !== undefined) return `${given.trim()}\n`;
  const identity = style.signOff ? await git(repository, ['var', 'GIT_COMMITTER_IDENT']) : '';
  return commitMessage(subject, style, identity.replace(/(?<=>)[^>]*$/, ''));
}

export async function makeCommit(
  repository: Repository,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  // commit-tree ignores commit.gpgSign.
  const signing = isOn(await repository.setting('commit.gpgsign')) ? ['-S'] : [];
  const args = ['commit-tree', ...signing, ...parents.flatMap((parent) => ['-p', parent]), tree];
  return git(repository, args, { input: message });
}

/**
 * Writes files of an index into a folder. A filter of the user's own may be a script in the tree, and that folder's
 * copy may be an agent's. So git stands in the user's checkout meanwhile, and finds the user's script.
 */
export async function checkOutFrom(
  userCheckout: GitLocation,
  folder: string,
  paths: string[] | 'all',
  options: GitOptions,
) {
  const input = paths === 'all' ? undefined : paths.map((path) => `${path}\0`).join('');
  const args = [
    'checkout-index',
    '--force',
    `--prefix=${folder}/`,
    ...(input === undefined ? ['--all'] : ['-z', '--stdin']),
  ];
  await git(userCheckout, args, { ...options, input, env: { ...options.env, GIT_WORK_TREE: userCheckout.cwd } });
}
