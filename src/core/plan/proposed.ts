import { type Finding, finding } from '../findings.js';
import type { Plan } from '../generated/types.js';
import { dig } from '../input/document.js';
import { LIMITS } from '../limits.js';
import { DEFAULT_CONTRACT } from '../policy/policy.js';
import { listed, shellWord } from '../text.js';
import { type CheckedPlan, looseEntries, type Write } from './plan.js';

/** What else is known of a plan that is only being proposed. */
export interface ProposalFacts {
  /** `--only`. None means any path. */
  only: string[];
  /** The files that the model was shown whole. Null for a plan that no model was asked for. */
  shownWhole: Set<string> | null;
  /** Written paths that have a `filter` attribute. */
  filtered: string[];
}

/** The rules that a plan must meet before the gate writes it, beyond those of `checkPlan`. */
export function proposalFindings(
  document: unknown,
  { plan, writes }: CheckedPlan,
  contractName: string,
  { only, shownWhole, filtered }: ProposalFacts,
): Finding[] {
  return [
    ...namesOnlyRequestedPaths(document, only),
    ...picksNoContract(document, shownWhole ? DEFAULT_CONTRACT : contractName),
    ...(plan && shownWhole ? overwritesOnlyWhatWasShown(plan, writes, shownWhole) : []),
    ...filtered.map(bypassesFilter),
  ];
}

function namesOnlyRequestedPaths(document: unknown, only: string[]): Finding[] {
  const unrequested = only.length > 0 ? looseEntries(document).filter(({ path }) => !only.includes(path)) : [];
  const detail = `--only allows: ${listed(only)}`;
  return unrequested
    .slice(0, LIMITS.planFiles)
    .map(({ path }) => finding('path-unrequested', 'the plan names a path that nobody asked for', { path, detail }));
}

/** A stored plan can be run again under its contract, but a plan never picks one. */
function picksNoContract(document: unknown, contractName: string): Finding[] {
  const named = dig(document, 'contract');
  if (named === undefined || (named === contractName && contractName !== DEFAULT_CONTRACT)) return [];
  const hint = 'remove the key, and choose the contract with --contract.';
  return [finding('plan-invalid', 'the plan has the key "contract", which only the gate may add', { hint })];
}

/** A model that has not seen a file would drop what is in it. */
function overwritesOnlyWhatWasShown(plan: Plan, writes: Write[], shownWhole: Set<string>): Finding[] {
  const givenWhole = new Set(plan.files.flatMap(({ path, content }) => (content === undefined ? [] : path)));
  const hint = 'name the file with --context, or allow "replace" in the contract\'s "edits".';
  return writes
    .filter(({ path, before }) => before !== null && givenWhole.has(path) && !shownWhole.has(path))
    .map(({ path }) =>
      finding('plan-invalid', 'the plan overwrites a file that the model has not seen whole', { path, hint }),
    );
}

/** Under git-crypt, the blob and the stored plan would both hold the file in the clear. */
function bypassesFilter(path: string): Finding {
  return finding(
    'plan-invalid',
    'the plan writes a file that has a git filter, such as git-crypt or LFS, and would bypass it',
    {
      path,
      hint: `use an open plan, and commit the file with git: \`gate start "GOAL" --file ${shellWord(path)}\`.`,
    },
  );
}
