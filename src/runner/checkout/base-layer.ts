import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { claimFolder } from '../../system/cached-folders.js';
import { textIfPresent } from '../../system/files.js';
import { removeTree } from '../../system/temp-folders.js';
import type { CheckoutOptions } from './checkout.js';
import { GitCheckout } from './git-checkout.js';

export interface BaseLayer {
  folder: string;
  tree: string;
  git: GitCheckout;
  release?(): Promise<void>;
}

/**
 * The base's files, which no command can write. With `mayBeKept` they stay in the cache, and the next job moves them
 * to its own base. Git checks every file first, and any doubt means a new checkout.
 */
export async function openBaseLayer(
  options: CheckoutOptions,
  workspace: string,
  mayBeKept: boolean,
): Promise<BaseLayer> {
  const { repository, mainCheckout } = options;
  const checkoutIn = async (top: string): Promise<BaseLayer> => {
    const git = new GitCheckout(repository, options, mainCheckout, join(top, 'base-index'));
    const folder = join(top, 'base');
    return { folder, git, tree: await git.writeBase(folder) };
  };
  const kept = mayBeKept && (await keyOf(options));
  const entry = kept ? await claimFolder(kept) : undefined;
  if (!entry) return checkoutIn(workspace);

  const treeFile = join(entry.path, 'tree');
  const moved = async () => {
    const earlier = readFileSync(treeFile, 'utf8');
    rmSync(treeFile);
    const layer = await checkoutIn(entry.path);
    const [changes, strays] = await Promise.all([
      repository.differ.between(earlier, layer.tree),
      layer.git.listBase(layer.folder, ['--others', '--directory']),
    ]);
    // Attributes decide how files that did not change are written.
    return strays.length === 0 && !changes.some(({ path }) => basename(path) === '.gitattributes') ? layer : undefined;
  };
  try {
    const isKnown = await repository.objects.info(textIfPresent(treeFile) ?? '').then(
      (info) => info?.type === 'tree',
      () => false,
    );
    const reused = isKnown ? await moved().catch(() => undefined) : undefined;
    if (!reused) for (const name of readdirSync(entry.path)) removeTree(join(entry.path, name));
    const layer = reused ?? (await checkoutIn(entry.path));
    writeFileSync(treeFile, layer.tree);
    const release = async () => {
      await entry.releaseIfIntact(!reused);
    };
    return { ...layer, release };
  } catch {
    await entry.release(true);
    await repository.request.stopIfCancelled();
    return checkoutIn(workspace);
  }
}

/** All that decides how a tree is written. Undefined if it can't be kept: submodules follow the main checkout. */
async function keyOf({ repository, baseCommit }: CheckoutOptions): Promise<unknown> {
  const { objects, paths } = repository;
  const filters = [...(await repository.config())].filter(([key]) => /^(filter|lfs)\./.test(key));
  const hasSubmodules = await objects.stateAt((await objects.commit(baseCommit)).tree, '.gitmodules');
  // What git-crypt has decrypted must not outlast a `git-crypt lock`.
  if (hasSubmodules || filters.some(([key]) => key.includes('git-crypt'))) return undefined;
  const attributes = textIfPresent(join(paths.commonDir, 'info/attributes'));
  return ['checkout', paths.commonDir, filters, attributes, process.env.GIT_LFS_SKIP_SMUDGE, process.umask()];
}
