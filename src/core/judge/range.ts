import { type Finding, type Note, note, type Remarks } from '../findings.js';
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

const HAS_LANDED = 'it has landed: have a person review it, and revert it if need be.';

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
  const unplanned = agentsWorkUnderPlans(facts, occasion.name === 'audit');
  const findings = [
    ...rerun.findings,
    ...judged.flatMap(({ verdict, commit }) => verdict.findings.map((found) => at(commit, found))),
    ...(occasion.name === 'audit' ? [] : unplanned),
  ].map((found) => wordedFor(occasion, facts, found));

  const isSound = unplanned.length === 0 && judged.every(({ verdict }) => verdict.status !== 'refused');
  const ofChanges = judged.flatMap(({ verdict, commit }) => verdict.notes.map((found) => staleAt(commit, found)));
  return Object.freeze({
    findings,
    notes: notesOf(occasion, { findings, unplanned, notes: [...ofChanges, ...rerun.notes] }),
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

/** Of what has landed, only an agent's unplanned commit is still worth a note. A push that is refused gets no report. */
function notesOf(occasion: RangeOccasion, found: { findings: Finding[]; unplanned: Finding[]; notes: Note[] }): Note[] {
  if (occasion.name === 'audit') return found.unplanned.map((commit) => ({ ...commit, hint: HAS_LANDED }));
  if (occasion.name !== 'push' || found.findings.length === 0) return found.notes;
  const message = `the push has another policy, but is judged under that of ${occasion.targetName}`;
  const hint = 'if the change needs the new policy, push that commit alone first.';
  return occasion.hasOtherPolicy ? [note('manual-step', message, { hint })] : [];
}

/** Every change in a range answers to the same rules as one on a branch of its own. */
function judgeFound(found: ChangeInRange, occasion: RangeOccasion, isMergeRetested: boolean): Verdict {
  if ('unreadable' in found) return verdictOf({ refuse: found.unreadable });
  if (occasion.name === 'audit') return judgeChange(found.facts, occasion);
  const strict = occasion.name === 'merge' && occasion.strict;
  const rerun = (occasion.name === 'merge' && occasion.rerun?.ofChanges.get(found.commit)) || [];
  const forge = occasion.name === 'merge' ? occasion.forge : 'unseen';
  const { facts, laterMerges } = found;
  return judgeChange(facts, { name: 'range', laterMerges, strict, rerun, isMergeRetested, forge });
}

/** `--rerun`: the range must merge cleanly, and the tests of its changes must pass on that merge. */
function rerunOfRange({ displayName }: RangeFacts, occasion: RangeOccasion): RerunOutcome {
  const rerun = occasion.name === 'merge' ? occasion.rerun : null;
  if (!rerun || rerun.landing.merged) return rerunPasses(rerun?.onMerge ?? []);
  return { passed: false, shown: null, findings: conflictFindings(displayName, rerun.landing), notes: [] };
}

const at = <T extends Note>(commit: string, found: T): T => ({ ...found, commit: found.commit ?? commit });
const staleAt = (commit: string, found: Note) => (found.code === 'receipt-stale' ? at(commit, found) : found);

function wordedFor({ name }: RangeOccasion, { displayName }: RangeFacts, found: Finding): Finding {
  if (name === 'audit') return { ...found, hint: HAS_LANDED };
  return name === 'push' ? { ...found, message: `in ${displayName}, ${found.message}` } : found;
}
