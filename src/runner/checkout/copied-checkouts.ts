import { existsSync, lutimesSync, mkdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import { coveredPaths, matchingNames } from '../../core/policy/globs.js';
import { objectFoldersOf } from '../../git/git-folder.js';
import { entriesBelow } from '../../system/files.js';
import { fromRaw, toRaw } from '../../system/fingerprint.js';
import { linkDependencies, linkGlobs } from '../dependencies/link.js';
import { isCopyOfProject, standsInForChange } from '../dependencies/project-copy.js';
import { redirectPythonImports } from '../dependencies/python-imports.js';
import type { Checkout, CheckoutOptions, CheckoutSource } from './checkout.js';
import { GitCheckout } from './git-checkout.js';
import { freezeIgnoreRules } from './ignore-rules.js';
import { differencesFrom, type Snapshot, takeSnapshot, withEdits } from './snapshot.js';
import { CheckoutStates } from './states.js';

const AN_HOUR_MS = 3_600_000;

/** Makes one checkout of the base, and keeps a copy of it aside while a command runs there. */
export async function copiedCheckouts(options: CheckoutOptions, workspace: string): Promise<CheckoutSource> {
  const { repository, contract, plannedPaths, mainCheckout, keyFiles } = options;
  const { request } = repository;
  const states = new CheckoutStates(request, workspace);
  const { live } = states;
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
  let install: { edits: PathChange[]; checkout: Checkout } | undefined;
  // An install makes the folders that would have been lent, whether the main checkout has them or not.
  const isInstallable = matchingNames(linkGlobs(contract.link));
  const isDependency = (file: string) =>
    linked.folders.includes(file) || linked.files.includes(file) || (install !== undefined && isInstallable(file));
  const tolerance = { ignored, isExempt: (file: string) => isDependency(file) || isScratch(file) };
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
    async withInstall(edits, work) {
      if (!install) await states.branchOff(linked.folders.map((folder) => join(path, folder)));
      states.use(true);
      if (!install) {
        const tree = await git.apply(edits);
        backdate(plannedPaths.map((planned) => join(path, planned)));
        install = { edits, checkout: checkoutOf(tree, withEdits(snapshot, path, edits)) };
      }
      const result = await work(install.checkout);
      requireNoCopyOfProject(live, path, snapshot);
      return result;
    },
    withEdits(edits, { isLast, installed }, work) {
      states.use(installed);
      const all = [...undoing(installed ? (install?.edits ?? []) : [], edits), ...edits];
      return states.disposably(isLast, async () => {
        const tree = await git.apply(all);
        return work(checkoutOf(tree, withEdits(snapshot, path, all)));
      });
    },
  };
}

/** Takes back the edits that were in place for the install, and that a run must do without. */
function undoing(applied: PathChange[], wanted: PathChange[]): PathChange[] {
  const kept = new Set(wanted.map(({ path }) => path));
  return applied.flatMap(({ path, before, after }) => (kept.has(path) ? [] : { path, before: after, after: before }));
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

function requireNoCopyOfProject(folder: string, checkout: string, snapshot: Snapshot): void {
  for (const { parentPath, name } of entriesBelow(folder)) {
    const file = join(parentPath, name);
    if (isCopyOfProject(file, checkout) && !snapshot.has(toRaw(relative(checkout, file)))) {
      throw standsInForChange(relative(checkout, file));
    }
  }
}
