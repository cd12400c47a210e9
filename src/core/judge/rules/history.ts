import { type Finding, finding } from '../../findings.js';
import type { CommitNode } from '../../objects/commit-graph.js';
import { isOpenPlan } from '../../plan/plan.js';
import type { BranchFacts } from '../facts.js';
import type { Change } from './plan.js';

/** History must reach the merge base. In a shallow clone git can name an older, wrong merge base without complaint. */
export function historyIsComplete({ displayName, history }: BranchFacts): Finding | undefined {
  if (history.complete) return undefined;
  return finding('history-incomplete', `this clone is too shallow to tell where ${displayName} leaves the target`);
}

/** There is one merge base, and the commits form one line. A side branch would bring commits that no rule looks at. */
export function oneLineOfCommits({ displayName, history }: BranchFacts): Finding | undefined {
  const bases = history.mergeBases.length;
  if (bases !== 1) {
    return finding(
      'history-unsupported',
      `${displayName} has ${bases === 0 ? 'no history in common' : 'more than one merge base'} with the target`,
    );
  }
  const stray = firstOffTheLine(history.nodes);
  return (
    stray &&
    finding('history-unsupported', `${displayName} is not one line of commits with merges from the target only`, {
      commit: stray.id,
    })
  );
}

/** Each commit must follow the one before it, and may merge in one commit of the target. */
export function firstOffTheLine(nodes: CommitNode[]): CommitNode | undefined {
  const own = new Set(nodes.map(({ id }) => id));
  const octopusOrSide = nodes.find(({ parents }) => parents.filter((parent) => own.has(parent)).length > 1);
  return (
    octopusOrSide ??
    nodes.find(({ parents }, index) => {
      const fromTarget = parents.filter((parent) => !own.has(parent));
      const previous = nodes[index - 1];
      return previous ? !parents.includes(previous.id) || fromTarget.length > 1 : parents.length !== 1;
    })
  );
}

/**
 * A merge is git's automatic merge of its parents: a plan with content leaves nothing to be written by hand. Under an
 * open plan a conflict may be resolved, and `onlyPlannedPaths` keeps that within the plan. That rule compares a merge with
 * the commit that it brings in, so the last must bring the merge base: with an older one, it could undo the target's work.
 */
export function mergesAreAutomatic({ displayName, history }: BranchFacts, { plan, base }: Change): Finding[] {
  const isOpen = isOpenPlan(plan);
  const last = history.nodes.findLast(({ parents }) => parents.length > 1);
  const hint = isOpen
    ? 'its last merge goes back to an older commit of the target. Take that merge out, then run `gate update`.'
    : 'only an open plan may have a merge that was resolved by hand. Make a new plan with `gate run`.';
  return (isOpen && last?.parents.includes(base.commit) ? [] : history.editedMerges).map((commit) =>
    finding('history-unsupported', `${displayName} has a merge that is not git's automatic merge of its parents`, {
      commit,
      hint,
    }),
  );
}
