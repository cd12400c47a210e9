import type { Finding, Note, Remarks } from '../findings.js';
import type { ChangeSummary } from '../generated/types.js';
import { judgeChange } from './change.js';
import type { ChangeInRange, RangeFacts } from './facts.js';
import type { RangeOccasion } from './occasions.js';
import { agentsWorkUnderPlans } from './rules/authorship.js';
import { conflictFindings } from './rules/landing.js';
import type { Change } from './rules/plan.js';
import { type RerunOutcome, rerunPasses } from './runs.js';
import { summarise } from './summary.js';
import { type Verdict, verdictOf } from './verdict.js';

export interface RangeVerdict extends Remarks {
  readonly changes: ChangeSummary[];
  /** False when there was nothing to judge: the range is people's work alone. */
  readonly gated: boolean;
  /** The changes whose tests may be run again: all of them, unless anything is worse than stale. */
  readonly mayRerun: { commit: string; change: Change }[];
}

/** Judges the changes among a range of commits. The other commits are people's work, unless an agent made them. */
export function judgeRange(facts: RangeFacts, occasion: RangeOccasion): RangeVerdict {
  const rerun = rerunOfRange(facts, occasion);
  const judged = facts.changes.map((found) => ({ ...found, verdict: judgeFound(found, occasion, rerun.passed) }));
  const unplanned = agentsWorkUnderPlans(facts);
  const findings = [
    ...rerun.findings,
    ...judged.flatMap(({ verdict, commit }) => verdict.findings.map((found) => at(commit, found))),
    ...unplanned,
  ].map((found) => wordedFor(occasion, facts, found));

  const isSound = unplanned.length === 0 && judged.every(({ verdict }) => verdict.status !== 'refused');
  return Object.freeze({
    findings,
    notes: [
      ...judged.flatMap(({ verdict, commit }) => verdict.notes.map((found) => staleAt(commit, found))),
      ...rerun.notes,
    ],
    changes: judged.map(({ verdict, id, commit }) => ({
      ...summarise(verdict, commit)[0],
      id,
      commit,
      status: verdict.status,
    })),
    gated: judged.length > 0 || findings.length > 0,
    mayRerun: isSound ? judged.flatMap(({ verdict: { change }, commit }) => (change ? { commit, change } : [])) : [],
  });
}

/** Every change in a range answers to the same rules as one on a branch of its own. */
function judgeFound(found: ChangeInRange, occasion: RangeOccasion, isMergeRetested: boolean): Verdict {
  if ('unreadable' in found) return verdictOf({ refuse: found.unreadable });
  if (occasion.name === 'audit') return judgeChange(found.facts, occasion);
  const strict = occasion.name === 'merge' && occasion.strict;
  const rerun = (occasion.name === 'merge' && occasion.rerun?.ofChanges.get(found.commit)) || [];
  return judgeChange(found.facts, { name: 'range', laterMerges: found.laterMerges, strict, rerun, isMergeRetested });
}

/** `--rerun`: the range must merge cleanly, and the tests of its changes must pass on that merge. */
function rerunOfRange({ displayName }: RangeFacts, occasion: RangeOccasion): RerunOutcome {
  const rerun = occasion.name === 'merge' ? occasion.rerun : null;
  if (!rerun || rerun.landing.merged) return rerunPasses(rerun?.onMerge ?? []);
  return { passed: false, tests: null, findings: conflictFindings(displayName, rerun.landing), notes: [] };
}

const at = <T extends Note>(commit: string, found: T): T => ({ ...found, commit: found.commit ?? commit });
const staleAt = (commit: string, found: Note) => (found.code === 'receipt-stale' ? at(commit, found) : found);

function wordedFor({ name }: RangeOccasion, { displayName }: RangeFacts, found: Finding): Finding {
  if (name === 'audit') return { ...found, hint: 'it has landed: have a person review it, and revert it if need be.' };
  return name === 'push' ? { ...found, message: `in ${displayName}, ${found.message}` } : found;
}
