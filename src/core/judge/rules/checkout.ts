// Only planned paths may change, also before anything is committed.
// These rules give an agent early feedback; nothing that lands rests on them.

import { evidencePathsOf, planPathOf } from '../../evidence/files.js';
import { type Finding, finding } from '../../findings.js';
import { inWords, type WorkingFile } from '../../objects/file-state.js';
import { coveredPaths } from '../../policy/globs.js';
import type { BranchFacts, WriteDestination } from '../facts.js';
import type { Occasion } from '../occasions.js';
import { amendCommandFor, amendCommands, mayAmend, orWidenPlan, permittedPaths, whatPlanAllows } from './files.js';
import type { Change } from './plan.js';

function isUnplanned(change: Change): (path: string) => boolean {
  const permitted = permittedPaths(change.id, change.planFile);
  const isScratch = coveredPaths([...change.contract.scratch, ...change.contract.generated]);
  return (path) => !permitted.has(path) && !isScratch(path);
}

/** An untracked or changed file must be planned or `scratch`. Otherwise the agent has gone beyond its plan. */
export function checkoutHasNoSurprises(change: Change, workingFiles: WorkingFile[]): Finding[] {
  const isSurprise = isUnplanned(change);
  const message = `the checkout of ${change.displayName} has a file that its plan does not name`;
  const surprises = workingFiles.filter(({ path }) => isSurprise(path));
  if (surprises.length === 0) return [];
  const detail = whatPlanAllows(change);
  const commandFor = amendCommands(
    change,
    surprises.map(({ path }) => path),
  );
  return surprises.map((file) => {
    const hint = `delete a new file or \`git restore\` a changed one, ${orWidenPlan(change, commandFor(file.path))}. A file that only your own ignore list hides belongs in .gitignore or "scratch", on the target.`;
    return finding('surprise-file', message, { ...inWords(file), detail, hint });
  });
}

/** An agent must not reach into the main checkout or into .git, nor write where gate can't tell. */
export function writeStaysInCheckout({ displayName }: BranchFacts, occasion: Occasion): Finding | undefined {
  const destination = occasion.name === 'write' ? occasion.destination : undefined;
  if (destination?.place === 'unknown') {
    const hint = 'report this, with the name of the agent.';
    return finding('usage', "the agent's message names no file that gate can read", { hint });
  }
  if (destination?.place !== 'repository') return undefined;
  return finding('surprise-file', `the write is outside the checkout of ${displayName}`, {
    path: destination.path,
    hint: `work only on the planned files in ${destination.checkout}.`,
  });
}

/** An agent writes only planned files and `scratch`. The evidence is the gate's to write. */
export function writeIsPlanned(change: Change, destination: WriteDestination): Finding[] {
  const { id, displayName } = change;
  const path = destination.place === 'checkout' ? destination.path : '';
  if (path === planPathOf(id)) {
    const message = `the contract does not let ${displayName} change its plan`;
    return mayAmend(change) ? [] : [finding('plan-changed', message, { path })];
  }
  if (evidencePathsOf(id).includes(path))
    return [finding('receipt-invalid', 'only the gate writes a receipt or an approval', { path })];
  if (!isUnplanned(change)(path)) return [];
  return [
    finding('surprise-file', `the plan of ${displayName} does not name this file`, {
      path,
      state: 'about to be written',
      detail: whatPlanAllows(change),
      hint: `leave the file alone, ${orWidenPlan(change, amendCommandFor(change, [path]))}.`,
    }),
  ];
}

/** An agent that stops has changed a planned file, in a commit or on disk. */
export function workHasBegun(change: Change, hasUncommittedWork: boolean): Finding[] {
  if (change.edits.length > 0 || hasUncommittedWork) return [];
  const message = `${change.displayName} has a plan, but none of its files is changed yet`;
  const hint = `do the work: ${change.plan.goal}`;
  return [finding('empty-change', message, { detail: whatPlanAllows(change), hint })];
}

/** A receipt covers only what is committed. */
export function plannedWorkIsCommitted({ displayName, plan }: Change, workingFiles: WorkingFile[]): Finding[] {
  const planned = new Set(plan.files.map(({ path }) => path));
  const message = `${displayName} has work that is not committed, so no receipt covers it`;
  const hint = 'run `gate attest --commit`.';
  return workingFiles.flatMap((file) =>
    planned.has(file.path) ? finding('receipt-missing', message, { ...inWords(file), hint }) : [],
  );
}
