import { mkdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import { isSubmodule } from '../../core/objects/file-state.js';
import { objectFoldersOf } from '../../git/git-folder.js';
import { copyFolder } from '../../system/copy.js';
import { hasOwnFolder, removeWithEmptyParents } from '../../system/files.js';
import { fromRaw, toRaw } from '../../system/fingerprint.js';
import { linkDependencies, linkFolder } from '../dependencies/link.js';
import { requireNoCopyOfProject } from '../dependencies/project-copy.js';
import { redirectPythonImports } from '../dependencies/python-imports.js';
import {
  backdate,
  type Checkout,
  type CheckoutOptions,
  type CheckoutSource,
  exemptPaths,
  folderNameOf,
  replacing,
} from './checkout.js';
import { GitCheckout } from './git-checkout.js';
import { freezeIgnoreRules } from './ignore-rules.js';
import { differencesFrom, type Snapshot, takeSnapshot, withEdits } from './snapshot.js';
import { CheckoutStates } from './states.js';

/** Makes one checkout of the base, and keeps a copy of it aside while a command runs there. This works anywhere. */
export async function copiedCheckouts(options: CheckoutOptions, workspace: string): Promise<CheckoutSource> {
  const { repository, settings, editedPaths, mainCheckout, secrets, linked } = options;
  const { request } = repository;
  const states = new CheckoutStates(request, workspace);
  const { live } = states;
  const path = join(live, 'tree', folderNameOf(mainCheckout));
  const [home, gitDir] = [join(live, 'home'), join(path, '.git')];

  const git = new GitCheckout(repository, options, mainCheckout, join(workspace, 'base-index'));
  const baseTree = await git.writeBase(path);
  await git.makeGitDir(gitDir);
  if (linked.installed) await copyFolder(request, linked.installed.home, home);
  else mkdirSync(home);
  await git.writeUserSettings(home);
  backdate(path, editedPaths);
  const snapshot = takeSnapshot(path);
  const ignored = await freezeIgnoreRules(repository, path, ignoreFilesIn(snapshot), join(workspace, 'ignore-rules'));
  const linking = { request, globs: settings.link, mainCheckout, checkout: path, editedPaths, secrets };
  const dependencies = await linkDependencies(linking, linked, linkFolder);
  let install: { edits: PathChange[]; checkout: Checkout } | undefined;
  const tolerance = { ignored, isExempt: exemptPaths(options, () => install !== undefined) };
  const pythonFolder =
    redirectPythonImports(workspace, { checkout: path, files: path, originals: options.worktrees, editedPaths }) ??
    null;

  const checkoutOf = (tree: string, expected: Snapshot): Checkout => ({
    path,
    tree,
    mounts: [{ at: path, source: path }],
    gitDir,
    home,
    pythonFolder,
    readable: [...objectFoldersOf(repository), ...git.submodules.objectFolders, ...dependencies.outsidePaths],
    onHost: { above: dirname(path), sources: [path], written: path },
    locate: (file) => (expected.has(toRaw(file)) ? join(path, file) : undefined),
    hasFolder: (folder) => hasOwnFolder(path, folder),
    leftovers: () => differencesFrom(expected, path, tolerance),
  });
  const edited = async (edits: PathChange[]) => {
    for (const { path: file, before, after } of edits)
      if (after === null || isSubmodule(before)) removeWithEmptyParents(path, file);
    return git.writeEdits(edits, path, gitDir);
  };
  const keeping = async <T>(checkout: Checkout, work: (checkout: Checkout) => Promise<T>) => {
    const result = await work(checkout);
    requireNoCopyOfProject(live, path, (file) => snapshot.has(toRaw(relative(path, file))));
    return result;
  };

  return {
    isLayered: false,
    get notes() {
      return [...git.submodules.notes, ...dependencies.notes];
    },
    withBase: (work) => keeping(checkoutOf(baseTree, snapshot), work),
    async withInstall(edits, work) {
      if (!install) await states.branchOff(linked.folders.map((folder) => join(path, folder)));
      states.use(true);
      if (!install) {
        const tree = await edited(edits);
        backdate(path, editedPaths);
        install = { edits, checkout: checkoutOf(tree, withEdits(snapshot, path, edits)) };
      }
      return keeping(install.checkout, work);
    },
    withEdits(edits, { isLast, installed }, work) {
      states.use(installed);
      const all = replacing(installed ? (install?.edits ?? []) : [], edits);
      return states.disposably(isLast, async () => work(checkoutOf(await edited(all), withEdits(snapshot, path, all))));
    },
  };
}

function ignoreFilesIn(snapshot: Snapshot): string[] {
  return [...snapshot.keys()].flatMap((file) => (basename(file) === '.gitignore' ? fromRaw(file) : []));
}
