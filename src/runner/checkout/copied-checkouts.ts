import { existsSync, lutimesSync, mkdirSync, renameSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { coveredPaths } from '../../core/policy/globs.js';
import { linesOf } from '../../git/process.js';
import type { Repository } from '../../git/repository.js';
import { copyFolder } from '../../system/copy.js';
import { entriesBelow, textIfPresent } from '../../system/files.js';
import { fromRaw, toRaw } from '../../system/fingerprint.js';
import { removeTree } from '../../system/temp-folders.js';
import { linkDependencies } from '../dependencies/link.js';
import { isCopyOfProject, standsInForChange } from '../dependencies/project-copy.js';
import { redirectPythonImports } from '../dependencies/python-imports.js';
import type { Checkout, CheckoutOptions, CheckoutSource } from './checkout.js';
import { GitCheckout } from './git-checkout.js';
import { freezeIgnoreRules } from './ignore-rules.js';
import { differencesFrom, type Snapshot, takeSnapshot, withEdits } from './snapshot.js';

const AN_HOUR_MS = 3_600_000;

/** Makes one checkout of the base, and keeps a copy of it aside while a command runs there. */
export async function copiedCheckouts(options: CheckoutOptions, workspace: string): Promise<CheckoutSource> {
  const { repository, contract, plannedPaths, mainCheckout, keyFiles } = options;
  const { request } = repository;
  const [live, spare] = [join(workspace, 'live'), join(workspace, 'spare')];
  const path = join(live, 'tree', basename(mainCheckout).replace(/[^\w.-]/g, '_'));
  const home = join(live, 'home');
  const git = new GitCheckout(repository, path, workspace, options.baseCommit, mainCheckout);
  const baseTree = await git.create();
  mkdirSync(home);
  backdate(plannedPaths.map((planned) => join(path, planned)));

  const snapshot = takeSnapshot(path);
  const ignored = await freezeIgnoreRules(repository, path, ignoreFilesIn(snapshot), join(workspace, 'ignore-rules'));
  const linked = await linkDependencies({
    request,
    globs: contract.link,
    mainCheckout,
    checkout: path,
    plannedPaths,
    keyFiles,
  });
  const isScratch = coveredPaths([
    ...contract.scratch,
    ...(typeof contract.results === 'object' ? [contract.results.junit] : []),
  ]);
  const tolerance = { ignored, isExempt: (file: string) => linked.folders.includes(file) || isScratch(file) };
  const pythonFolder =
    redirectPythonImports(workspace, { checkout: path, originals: options.worktrees, plannedPaths }) ?? null;

  const checkoutOf = (tree: string, expected: Snapshot): Checkout => ({
    path,
    home,
    tree,
    pythonFolder,
    readable: [...objectFoldersOf(repository), ...git.submodules.objectFolders, ...linked.outsidePaths],
    isTracked: (file) => expected.has(toRaw(file)),
    leftovers: () => differencesFrom(expected, path, tolerance),
  });

  return {
    get notes() {
      return [...git.submodules.notes, ...linked.notes];
    },
    async withBase(work) {
      const result = await work(checkoutOf(baseTree, snapshot));
      requireNoCopyOfProject(live, path, snapshot);
      return result;
    },
    async withEdits(edits, { isLast }, work) {
      if (!isLast) await copyFolder(request, live, spare);
      const tree = await git.apply(edits);
      const result = await work(checkoutOf(tree, withEdits(snapshot, path, edits)));
      removeTree(live);
      if (!isLast) renameSync(spare, live);
      return result;
    },
  };
}

/** Build tools and Python's bytecode go by times, and would miss an edit made within the second. */
function backdate(files: string[]): void {
  const earlier = new Date(Date.now() - AN_HOUR_MS);
  for (const file of files.filter(existsSync)) lutimesSync(file, earlier, earlier);
}

function ignoreFilesIn(snapshot: Snapshot): string[] {
  return [...snapshot].flatMap(([file, print]) =>
    basename(file) === '.gitignore' && !print.startsWith('link') ? fromRaw(file) : [],
  );
}

function objectFoldersOf({ paths: { objectsDir } }: Repository): string[] {
  const borrowed = linesOf(textIfPresent(join(objectsDir, 'info/alternates')));
  return [objectsDir, ...borrowed.map((other) => resolve(objectsDir, other))];
}

function requireNoCopyOfProject(folder: string, checkout: string, snapshot: Snapshot): void {
  for (const { parentPath, name } of entriesBelow(folder)) {
    const file = join(parentPath, name);
    if (isCopyOfProject(file, checkout) && !snapshot.has(toRaw(relative(checkout, file)))) {
      throw standsInForChange(relative(checkout, file));
    }
  }
}
