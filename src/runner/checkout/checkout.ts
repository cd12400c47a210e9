import type { Note } from '../../core/findings.js';
import type { PathChange } from '../../core/generated/types.js';
import type { WorkingFile } from '../../core/objects/file-state.js';
import type { Contract } from '../../core/policy/policy.js';
import type { Repository } from '../../git/repository.js';

/** A clean checkout of one tree, with its dependencies and a throwaway home. */
export interface Checkout {
  readonly path: string;
  readonly home: string;
  readonly tree: string;
  /** What it leads to outside itself, such as git's objects and a venv's interpreter. */
  readonly readable: string[];
  /** Goes first on PYTHONPATH. Null unless the change touches a Python project. */
  readonly pythonFolder: string | null;
  isTracked(path: string): boolean;
  /** How its files now differ from its tree, apart from what may be left behind. */
  leftovers(): Promise<WorkingFile[]>;
}

/** What a source makes its checkouts from. */
export interface CheckoutOptions {
  repository: Repository;
  contract: Contract;
  baseCommit: string;
  /** Every path that any of the checkouts will have edited. */
  plannedPaths: string[];
  mainCheckout: string;
  /** All the user's checkouts, none of which a test may be led to. */
  worktrees: string[];
  keyFiles: string[];
}

/** Where checkouts come from. */
export interface CheckoutSource {
  readonly notes: Note[];
  /** The base. What `work` leaves there is part of every later checkout. */
  withBase<T>(work: (checkout: Checkout) => Promise<T>): Promise<T>;
  /** The base with these edits and no lent folders. What `work` leaves there is part of each `installed` checkout. */
  withInstall<T>(edits: PathChange[], work: (checkout: Checkout) => Promise<T>): Promise<T>;
  /** The base with these edits. Nothing that `work` leaves reaches another. `isLast` promises that no other follows. */
  withEdits<T>(
    edits: PathChange[],
    options: { isLast: boolean; installed: boolean },
    work: (checkout: Checkout) => Promise<T>,
  ): Promise<T>;
}
