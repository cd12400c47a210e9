// All that the judge may know. No field is optional, so a fact that nobody gathered does not compile.
// Null says that the thing does not exist, and no rule passes on it.

import type { ApprovalFile } from '../evidence/approval.js';
import type { ReceiptFile } from '../evidence/receipt.js';
import type { Finding } from '../findings.js';
import type { PathChange } from '../generated/types.js';
import type { Parsed } from '../input/document.js';
import type { CommitNode } from '../objects/commit-graph.js';
import type { FileState } from '../objects/file-state.js';
import type { Base } from '../plan/plan.js';
import type { Policy } from '../policy/policy.js';
import type { TeamSchema } from '../policy/team-schema.js';

export interface PlanFile {
  bytes: Uint8Array;
  document: Parsed;
}

export interface CommitFacts {
  /** Null for the commit that is about to be made. */
  id: string | null;
  /** Against its parent. For a merge, against the parent in the target's history; for a pending commit, the merge base. */
  touched: PathChange[];
  /** What this commit adds to the one before it. Only for a pending commit does that differ from `touched`. */
  added: PathChange[];
  /** Commits with the same plan share one object. */
  plan: PlanFile | null;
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

/** What a line of commits does to its merge base. */
export interface WorkFacts {
  /** The names of the `.gate/` folders that the head has and the merge base lacks. */
  newFolders: string[];
  /** From the merge base to the head, evidence included. */
  changes: PathChange[];
  commits: CommitFacts[];
  base: Base;
  teamSchema: TeamSchema | null;
  receipt: Parsed<ReceiptFile> | null;
  approval: Parsed<ApprovalFile> | null;
  /** Null for a commit that does not exist yet. */
  testedTree: string | null;
  /** Where the receipt's `baseCommit` is. A shallow clone may be unable to tell. */
  signedBase: 'in-target' | 'elsewhere' | 'unknown';
}

/** What every occasion needs to know of a branch that should hold one change. */
export interface BranchFacts {
  /** What messages call the head. */
  displayName: string;
  /** What to type for its branch. Null for a bare commit, and for a change among other commits. */
  branch: string | null;
  /** The target's, never the branch's. */
  policy: Policy;
  history: HistoryFacts;
  /** Null when the history gives no merge base to compare with. */
  work: WorkFacts | null;
}

/** What a merge of target and head would do. */
export interface LandingFacts {
  behind: boolean;
  conflicts: string[];
  /** The merged tree, and how it differs from the target. Null when the two conflict. */
  merged: { tree: string; changes: PathChange[] } | null;
}

/** A merge of a change's last commit on someone else's branch, with the state there of each changed path. */
export interface LaterMerge {
  id: string;
  states: Map<string, FileState>;
}

/** What is known of the files that a plan with `content` entries was first written over. */
export interface PlanOrigin {
  /** The `changes` of each receipt that this plan has had, deleted and amended ones too. */
  signedChanges: PathChange[][];
  /** Planned paths that the target changed after the plan was committed, going by the commits' times. */
  changedAfterPlan: string[];
}

/** Where a coding agent is about to write. */
export type WriteDestination =
  { place: 'checkout'; path: string } | { place: 'repository'; path: string; checkout: string } | { place: 'unknown' };

/** One change that was found among a range's commits. */
export type ChangeInRange = { id: string; commit: string } & (
  | { facts: BranchFacts; laterMerges: LaterMerge[] }
  | { unreadable: readonly Finding[] }
);

/** A commit outside every change whose author or co-author matches `agentEmails`. */
export interface AgentCommit {
  id: string;
  address: string;
  /** False for an empty commit, and for git's automatic merge. */
  addsWork: boolean;
}

export interface RangeFacts {
  displayName: string;
  changes: ChangeInRange[];
  agentCommits: AgentCommit[];
}
