import { existsSync, lutimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Note } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import type { WorkingFile } from '../../core/objects/file-state.js';
import type { Matcher } from '../../core/policy/globs.js';
import { coveredPaths, matchingNames } from '../../core/policy/globs.js';
import type { TestSettings } from '../../core/runs/job.js';
import type { Repository } from '../../git/repository.js';
import type { LinkedPaths } from '../dependencies/link.js';
import { linkGlobs } from '../dependencies/link.js';
import type { Layers, MountedFolder } from '../sandbox/sandbox.js';
/** A clean checkout of one tree, with its dependencies and a throwaway home. */
export interface Checkout {
  /** Where commands see it. */
  readonly path: string;
  readonly tree: string;
  /** What a sandbox must put where, for the checkout to be at its path. */
  readonly mounts: MountedFolder[];
  readonly gitDir: string;
  readonly home: string | Layers;
  /** What it leads to outside itself, such as git's objects and a venv's interpreter. */
  readonly readable: string[];
  /** Goes first on PYTHONPATH. Null unless the change touches a Python project. */
  readonly pythonFolder: string | null;
  /** Where the gate finds things: the folder above the checkout, the tree's files, and what a command has written. */
  readonly onHost: { above: string; sources: string[]; written: string };
  /** Where the gate can read a file of the tree. Undefined for any other path. */
  locate(path: string): string | undefined;
  hasFolder(path: string): boolean;
  /** How its files now differ from its tree, apart from what may be left behind. */
  leftovers(): Promise<WorkingFile[]>;
}

/** What a source makes its checkouts from. */
export interface CheckoutOptions {
  repository: Repository;
  settings: TestSettings;
  baseCommit: string;
  baseBranch: string | undefined;
  /** Every path that any of the checkouts will have edited. */
  editedPaths: string[];
  /** The files that belong to other shards. */
  leftOut: string[];
  mainCheckout: string;
  /** What the main checkout has of the contract's `link`. */
  linked: LinkedPaths;
  /** All the user's checkouts, none of which a test may be led to. */
  worktrees: string[];
  /** No checkout gets them, even inside a linked folder. */
  secrets: string[];
}

/** Where checkouts come from. */
export interface CheckoutSource {
  readonly notes: Note[];
  /** Several checkouts can be in use at once, and all have the same path, from one job to the next. */
  readonly isLayered: boolean;
  /** The base. What `work` leaves there is part of every later checkout. */
  withBase<T>(work: (checkout: Checkout) => Promise<T>): Promise<T>;
  /** The base with these edits and no linked folders. What `work` leaves there is part of each `installed` checkout. */
  withInstall<T>(edits: PathChange[], work: (checkout: Checkout) => Promise<T>): Promise<T>;
  /** The base with these edits. Nothing that `work` leaves reaches another. `isLast` promises that no other follows. */
  withEdits<T>(
    edits: PathChange[],
    options: { isLast: boolean; installed: boolean },
    work: (checkout: Checkout) => Promise<T>,
  ): Promise<T>;
  close?(): Promise<void>;
}

export const folderNameOf = (mainCheckout: string) => basename(mainCheckout).replace(/[^\w.-]/g, '_');

/** What a command may leave behind, besides what is ignored: `scratch`, its reports, and dependencies. */
export function exemptPaths({ settings, linked }: CheckoutOptions, hasInstalled: () => boolean): Matcher {
  const isScratch = coveredPaths([
    ...settings.scratch,
    ...(typeof settings.results === 'object' ? [settings.results.junit] : []),
  ]);
  // An install makes the folders that would have been linked, whether the main checkout has them or not.
  const isInstallable = matchingNames(linkGlobs(settings.link));
  return (path) =>
    isScratch(path) ||
    linked.folders.includes(path) ||
    linked.files.includes(path) ||
    (hasInstalled() && isInstallable(path));
}

/** `edits`, after taking back those that were in place for the install and that this run must do without. */
export function replacing(applied: PathChange[], edits: PathChange[]): PathChange[] {
  const kept = new Set(edits.map(({ path }) => path));
  const undone = applied.flatMap(({ path, before, after }) =>
    kept.has(path) ? [] : { path, before: after, after: before },
  );
  return [...undone, ...edits];
}

/** Build tools and Python's bytecode go by times, and would miss an edit made within the second. */
export function backdate(folder: string, paths: string[]): void {
  const earlier = new Date(Date.now() - 3_600_000);
  for (const file of paths.map((path) => join(folder, path)).filter(existsSync)) lutimesSync(file, earlier, earlier);
}
