import type { Remarks } from '../findings.js';
import type { WorkingFile } from '../objects/file-state.js';
import type { LandingFacts, LaterMerge, PlanOrigin, WriteDestination } from './facts.js';
import type { ForgeReview } from './rules/forge-review.js';
import type { TestSession } from './runs.js';

/** The sessions of tests that this very process has run, in place of trusting a receipt. None if it has run none. */
export type Rerun = TestSession[];

/** Of a range: the tests of each change, by its commit, and those of all of them on the merge with the target. */
export interface RangeRerun {
  landing: LandingFacts;
  ofChanges: Map<string, Rerun>;
  onMerge: Rerun;
}

/** Why a change is being judged, with the facts that only this occasion needs. */
export type Occasion =
  /** `start --here`: the branch is about to get its plan. */
  | { name: 'plan' }
  /** `start`: the plan is committed, and no work yet. */
  | { name: 'start' }
  /** A coding agent is about to write a file. */
  | { name: 'write'; destination: WriteDestination }
  /** pre-commit. `workingFiles` are untracked, or differ from the judged tree. */
  | { name: 'commit'; workingFiles: WorkingFile[] }
  /** A coding agent stops, and must have committed and signed its work. */
  | { name: 'stop'; workingFiles: WorkingFile[] }
  /** The work is done, and committing and signing are left to the gate. `contract` is the one that the user asked for. */
  | { name: 'hand-over'; workingFiles: WorkingFile[]; contract: string | undefined }
  /** `attest --dry-run`: the tests have run, and nothing is signed. */
  | { name: 'dry-run'; rerun: Rerun }
  /** `attest`: the work is finished, and about to be tested. */
  | { name: 'test'; origin: PlanOrigin }
  /** The gate has just signed. `atBase` is the verdict under the policy at the merge base, if that is another commit. */
  | { name: 'sign'; atBase: Remarks | null }
  /** pre-push and pre-receive: to an agent branch, where a change may wait for a person, or from one to any other. */
  | { name: 'push' | 'push-to-land'; workingFiles: WorkingFile[] }
  /** A person is about to be asked, or has just signed. `atBase` is as above. */
  | { name: 'approve' | 'approved'; landing: LandingFacts; atBase: Remarks | null }
  /** `verify` and `merge`. */
  | { name: 'merge'; landing: LandingFacts; strict: boolean; rerun: Rerun; forge: ForgeReview }
  /** The change lies on a person's branch, in a merge queue, or in a push to the target. */
  | {
      name: 'range';
      laterMerges: LaterMerge[];
      strict: boolean;
      rerun: Rerun;
      isMergeRetested: boolean;
      forge: ForgeReview;
    }
  /** The change has landed. */
  | { name: 'audit'; strict: boolean }
  /** `show` and `list`, which describe a change. One that has landed would meet its own edits in a merge. */
  | { name: 'show' | 'list'; landing: LandingFacts | 'landed' };

/** Why a range is being judged. */
export type RangeOccasion =
  | { name: 'audit'; strict: boolean }
  /** `hasOtherPolicy`: what is pushed has another policy than the target, by whose policy it is judged. */
  | { name: 'push'; targetName: string; hasOtherPolicy: boolean }
  | { name: 'merge'; strict: boolean; rerun: RangeRerun | null; forge: ForgeReview };
