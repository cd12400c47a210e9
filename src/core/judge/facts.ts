import type { ReceiptFile } from '../evidence/receipt.js';
import type { PathChange } from '../generated/types.js';
import type { FileState } from '../git/file-state.js';
import type { Parsed } from '../input/document.js';
import type { Base } from '../plan/plan.js';
import type { TeamSchema } from '../policy/team-schema.js';

/**
 * How far along a change is meant to be. A `draft` is work in progress, and `unsigned` is finished work that
 * is about to be tested. In both, faults of the receipt are only notes.
 */
export type Stage = 'draft' | 'unsigned' | 'signed';

export interface CommitNode {
  id: string;
  tree: string;
  parents: string[];
}

export interface PlanFile {
  bytes: Uint8Array;
  document: Parsed;
}

export interface CommitFacts {
  /** Absent for the commit that is about to be made. */
  id?: string;
  /** Against its parent; for a merge, against the parent in the target's history. */
  touched: PathChange[];
  /** For the commit about to be made, `touched` reaches back to F, and this is against HEAD. */
  staged?: PathChange[];
  /** Commits with the same plan share one object. */
  plan?: PlanFile;
}

export interface HistoryFacts {
  /** False when a shallow clone may be hiding commits. */
  complete: boolean;
  mergeBases: string[];
  /** The head's commits that the target lacks, parents first. */
  nodes: CommitNode[];
  /** Merges whose tree is not git's automatic merge of their parents. */
  editedMerges: string[];
}

export interface ChangeFacts {
  /** The names of the `.gate/` folders that the head has and F lacks. */
  newFolders: string[];
  /** From F to the head, evidence included. */
  changes: PathChange[];
  commits: CommitFacts[];
  base: Base;
  teamSchema?: TeamSchema;
  receipt?: Parsed<ReceiptFile>;
  /** Absent for a commit that does not exist yet. */
  testedTree?: string;
  /** Where the receipt's `baseCommit` is. A shallow clone may be unable to tell. */
  signedBase: 'in-target' | 'elsewhere' | 'unknown';
}

export interface LandingFacts {
  behind: boolean;
  conflicts: string[];
  /** From the target to its merge with the head. Absent when they conflict. */
  changes?: PathChange[];
}

export interface WorkingFile {
  path: string;
  state: string;
}

/** All that the judge may know. F is the merge base of the target and the head. */
export interface Facts {
  /** What messages call the head. */
  displayName: string;
  stage: Stage;
  history: HistoryFacts;
  /** Absent when the history gives no F to compare with. */
  change?: ChangeFacts;
  /** Files of a checkout that are untracked or differ from the judged tree. */
  workingFiles?: WorkingFile[];
  landing?: LandingFacts;
  /** Merges of the change's last commit on someone else's branch, with the state there of each changed path. */
  laterMerges?: { id: string; states: Map<string, FileState> }[];
  strict?: boolean;
  /** The test and the checks have just passed on the merge of target and head. */
  retested?: boolean;
}
