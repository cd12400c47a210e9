import { cpSync, mkdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { PathChange } from '../../core/generated/types.js';
import { isSubmodule, kindOf } from '../../core/objects/file-state.js';
import { ancestorsOf } from '../../core/plan/paths.js';
import { ownFilters } from '../../git/agent-checkout.js';
import { objectFoldersOf } from '../../git/git-folder.js';
import { hasOwnFolder, isInside, realLocation } from '../../system/files.js';
import { statsOf, toRaw } from '../../system/fingerprint.js';
import { removeTree } from '../../system/temp-folders.js';
import { type LinkOptions, linkDependencies, originOf, sourceOfLinkedFolder } from '../dependencies/link.js';
import { requireNoCopyOfProject } from '../dependencies/project-copy.js';
import { redirectPythonImports } from '../dependencies/python-imports.js';
import { relink } from '../dependencies/relink.js';
import type { Layers } from '../sandbox/sandbox.js';
import type { BaseLayer } from './base-layer.js';
import {
  backdate,
  type Checkout,
  type CheckoutOptions,
  type CheckoutSource,
  exemptPaths,
  folderNameOf,
  replacing,
} from './checkout.js';
import type { IgnoreRules } from './ignore-rules.js';
import { freezeIgnoreRules } from './ignore-rules.js';
import type { Overlays } from './overlays.js';
import type { LayeredTree } from './written-layer.js';
import { differencesIn, layeredTree } from './written-layer.js';

/** In the sandbox's own /tmp. Compilers record this path, so it is always the same. */
const ABOVE = '/tmp/plangate';
const [ROOT, HOME] = ['', '~'];

/** The lower layers of the root, of the home and of each linked folder. */
type Stack = Map<string, string[]>;
type Uppers = Map<string, NonNullable<Layers['upper']>>;

/** Whether layers can show all that this job needs. */
export async function canBeLayered(options: CheckoutOptions, edits: PathChange[]): Promise<boolean> {
  const { repository, settings, mainCheckout, linked, secrets } = options;
  const sources = linked.folders.map((folder) => realLocation(join(originOf(mainCheckout, linked, folder), folder)));
  const isOwn = ({ uid, gid }: { uid: number; gid: number }) =>
    uid === process.getuid?.() && gid === process.getgid?.();
  const reports = typeof settings.results === 'object' ? settings.results.junit : '';
  return (
    edits.every(({ before, after }) => !isSubmodule(before) && (after === null || kindOf(after) === 'file')) &&
    sources.every((source) => isOwn(statSync(source)) && !secrets.some((key) => isInside(source, realLocation(key)))) &&
    !linked.folders.some((folder) => reports.includes(`${basename(folder)}/`)) &&
    // A filter of the user's own may be a script in the tree, and a layer has only a few files.
    ownFilters(await repository.config()).length === 0
  );
}

/** Shows the base, the linked folders and each run's edits as layers. Nothing is copied, and each run writes to its own. */
export async function layeredCheckouts(
  options: CheckoutOptions,
  workspace: string,
  overlays: Overlays,
  base: BaseLayer,
): Promise<CheckoutSource> {
  const { repository, settings, editedPaths, mainCheckout, secrets, linked } = options;
  const { git } = base;
  const path = join(ABOVE, folderNameOf(mainCheckout));
  const [linkedFiles, baseGitDir, home] = [overlays.newFolder(), overlays.newFolder(), overlays.newFolder()];
  const stack: Stack = new Map([
    [ROOT, [base.folder, linkedFiles]],
    [HOME, [...(linked.installed ? [linked.installed.home] : []), home]],
  ]);
  const linking = {
    request: repository.request,
    globs: settings.link,
    mainCheckout,
    checkout: base.folder,
    editedPaths,
    secrets,
  };
  const layerOver = async (from: LinkOptions, folder: string) => {
    const [source, patch] = [sourceOfLinkedFolder(from, folder), overlays.newFolder()];
    stack.set(folder, [source, patch]);
    return relink({ folder, source, copy: join(path, folder), patch, mainCheckout: from.mainCheckout, checkout: path });
  };
  const [, dependencies] = await Promise.all([
    git.makeGitDir(baseGitDir),
    linkDependencies({ ...linking, filesTo: linkedFiles }, linked, layerOver),
    git.writeUserSettings(home),
  ]);
  backdate(base.folder, editedPaths);
  const pythonFolder =
    redirectPythonImports(workspace, {
      checkout: path,
      files: base.folder,
      originals: options.worktrees,
      editedPaths,
    }) ?? null;

  let setup: Uppers | undefined;
  let install: { edits: PathChange[]; checkout: Checkout; after: Stack } | undefined;
  let rules: Promise<IgnoreRules> | undefined;
  const ignored: IgnoreRules = async (entries) => {
    if (entries.length === 0) return new Set();
    rules ??= git
      .listBase(base.folder, ['--cached', '--ignored', '--exclude=.gitignore'])
      .then((files) => freezeIgnoreRules(repository, base.folder, files, overlays.newFolder()));
    return (await rules)(entries);
  };
  const tolerance = { ignored, isExempt: exemptPaths(options, () => install !== undefined) };

  const newUppers = (below: Stack): Uppers =>
    new Map([...below.keys()].map((mountPoint) => [mountPoint, overlays.newUpper()]));
  const withUppers = (below: Stack, uppers?: Uppers): Stack =>
    new Map(
      [...below].map(([mountPoint, lower]) => [
        mountPoint,
        [...lower, ...[uppers?.get(mountPoint)?.folder ?? []].flat()],
      ]),
    );

  async function checkoutOver(below: Stack, changes: PathChange[], uppers: Uppers, gitDir = overlays.newFolder()) {
    const [edits, above] = [overlays.newFolder(), overlays.newFolder()];
    if (gitDir !== baseGitDir) cpSync(baseGitDir, gitDir, { recursive: true, verbatimSymlinks: true });
    const tree = changes.length > 0 ? await git.writeEdits(changes, edits, gitDir) : base.tree;
    const files = layeredTree(base.folder, edits, changes);
    const lower = [...(below.get(ROOT) ?? []), edits];
    for (const gone of hiddenBy(changes, files, lower.slice(1, -1))) overlays.hide(edits, gone);
    mkdirSync(join(above, basename(path)));
    const layersAt = (mountPoint: string): Layers => ({
      lower: mountPoint === ROOT ? lower : (below.get(mountPoint) ?? []),
      upper: uppers.get(mountPoint),
    });
    const written = uppers.get(ROOT)?.folder ?? '';
    const folders = [...below.keys()].filter((mountPoint) => mountPoint !== HOME);
    const checkout: Checkout = {
      path,
      tree,
      mounts: [
        { at: ABOVE, source: above },
        ...folders.map((folder) => ({ at: join(path, folder), source: layersAt(folder) })),
      ],
      gitDir,
      home: layersAt(HOME),
      pythonFolder,
      readable: [...objectFoldersOf(repository), ...git.submodules.objectFolders, ...dependencies.outsidePaths],
      onHost: { above, sources: [edits, base.folder], written },
      locate(file) {
        const layer = files.layerOf(toRaw(file));
        return layer && join(layer, file);
      },
      hasFolder: (folder) =>
        ![...ancestorsOf(folder), folder].some((entry) => statsOf(edits, toRaw(entry))?.isCharacterDevice()) &&
        lower.some((layer) => hasOwnFolder(layer, folder)),
      leftovers: () => differencesIn(written, files, (wanted) => overlays.list([...lower, written], wanted), tolerance),
    };
    return { checkout, edits, scratch: [edits, gitDir] };
  }

  async function keeping<T>(checkout: Checkout, kept: Stack, work: (checkout: Checkout) => Promise<T>): Promise<T> {
    const result = await work(checkout);
    for (const [mountPoint, layers] of kept) requireNoCopyOfProject(layers.at(-1) ?? '', path, () => false, mountPoint);
    return result;
  }

  return {
    isLayered: true,
    notes: [...git.submodules.notes, ...dependencies.notes],
    async withBase(work) {
      setup ??= newUppers(stack);
      const { checkout } = await checkoutOver(stack, [], setup, baseGitDir);
      return keeping(checkout, withUppers(stack, setup), work);
    },
    async withInstall(changes, work) {
      if (!install) {
        const below = new Map(
          [...withUppers(stack, setup)].filter(([mountPoint]) => mountPoint === ROOT || mountPoint === HOME),
        );
        const uppers = newUppers(below);
        const { checkout, edits } = await checkoutOver(below, changes, uppers);
        backdate(
          edits,
          changes.flatMap(({ path: file, after }) => (after ? file : [])),
        );
        install = {
          edits: changes,
          checkout,
          after: withUppers(below.set(ROOT, [...(below.get(ROOT) ?? []), edits]), uppers),
        };
      }
      return keeping(install.checkout, install.after, work);
    },
    async withEdits(changes, { installed }, work) {
      const state = installed ? install : undefined;
      const below = state?.after ?? withUppers(stack, setup);
      const uppers = newUppers(below);
      const { checkout, scratch } = await checkoutOver(below, replacing(state?.edits ?? [], changes), uppers);
      const result = await work(checkout);
      for (const folder of [...scratch, ...[...uppers.values()].map((upper) => upper.folder)]) removeTree(folder);
      return result;
    },
    close: base.release,
  };
}

/** The deleted files, or the outermost folder that goes with one: to Python, an empty folder is still a package. */
function hiddenBy(changes: PathChange[], tree: LayeredTree, otherLayers: string[]): Set<string> {
  const isFile = (path: string) => tree.layerOf(toRaw(path)) !== undefined;
  const isFolder = (path: string) => tree.entriesOf(toRaw(path)).length > 0;
  const isEmptied = (folder: string) => !isFolder(folder) && !otherLayers.some((layer) => hasOwnFolder(layer, folder));
  const deleted = changes.filter(
    ({ path, after }) => after === null && !isFolder(path) && !ancestorsOf(path).some(isFile),
  );
  return new Set(deleted.map(({ path }) => ancestorsOf(path).find(isEmptied) ?? path));
}
