import { folderOf, isChangeId, isEvidence, planPathOf } from '../../evidence/files.js';
import { type Finding, finding } from '../../findings.js';
import type { PathChange, Plan } from '../../generated/types.js';
import { checkPlan, contractNameOf, hostileUnderAnyContract, type PlanRules, type Write } from '../../plan/plan.js';
import { findContract } from '../../policy/policy.js';
import { listed, quote, shellWord } from '../../text.js';
import type { BranchFacts, PlanFile, WorkFacts } from '../facts.js';

/** A change whose plan could be read. Every later rule starts from one. */
export interface Change extends WorkFacts, PlanRules {
  displayName: string;
  branch: string | null;
  id: string;
  planFile: PlanFile;
  plan: Plan;
  writes: Write[];
  /** `changes` without the evidence. */
  edits: PathChange[];
}

export const updateCommand = ({ branch, id }: Change) => `gate update ${shellWord(branch ?? id)}`;

/**
 * A branch holds exactly one change, and its plan is valid under the target's policy as it is now.
 * Valid means, in `checkPlan`: no path escapes the repository, and each is one that the contract allows; the test
 * command is on the allowlist; the plan has the right shape and size, and satisfies the team's schema; each entry
 * can be applied; no frozen file changes; and something does change.
 */
export function oneValidPlan({ displayName, branch, policy, work: facts }: BranchFacts): {
  change?: Change;
  findings: Finding[];
} {
  const [id, ...others] = facts?.newFolders ?? [];
  if (id !== undefined && others.length > 0) {
    return {
      findings: [finding('several-plans', `${displayName} holds more than one change: ${listed([id, ...others])}`)],
    };
  }
  if (id !== undefined && !isChangeId(id)) {
    return { findings: [finding('plan-invalid', 'a change id has only a-z, 0-9 and hyphens', { path: folderOf(id) })] };
  }
  const planFile = facts?.commits.at(-1)?.plan;
  if (!facts || id === undefined || !planFile) return { findings: [noPlan(displayName, id, facts)] };

  const contractName = contractNameOf(planFile.document.value);
  const contract = findContract(policy, contractName);
  if (!contract) {
    const message = `the plan names the contract ${quote(contractName)}, which the target's policy does not have`;
    return {
      findings: [
        ...hostileUnderAnyContract(planFile.document.value, policy, facts.base),
        finding('plan-invalid', message, { path: planPathOf(id) }),
      ],
    };
  }

  const rules = { ...facts, policy, contractName, contract };
  const { findings, plan, writes } = checkPlan(planFile.document, rules);
  const edits = facts.changes.filter(({ path }) => !isEvidence(path));
  return { findings, change: plan && { ...rules, displayName, branch, id, planFile, plan, writes, edits } };
}

/** A plan comes before the work, or it could be written to fit whatever was done. */
export function planComesFirst(facts: BranchFacts): Finding[] {
  const { displayName, work } = facts;
  if (work?.newFolders.length === 0 && work.commits.every(({ touched }) => touched.length === 0)) return [];
  const { change, findings } = oneValidPlan(facts);
  const hint = 'finish it with `gate attest`, or start on a new branch.';
  return change ? [finding('several-plans', `${displayName} has the plan ${change.id} already`, { hint })] : findings;
}

/** An agent that plans for itself could name a looser contract than the user did. */
export function usesAskedContract({ contractName }: Change, asked: string | undefined): Finding[] {
  if (asked === undefined || asked === contractName) return [];
  const message = `the plan names the contract ${quote(contractName)}, and you asked for ${quote(asked)}`;
  return [finding('plan-invalid', message, { hint: 'to accept that, run `gate attest --commit` in the checkout.' })];
}

function noPlan(displayName: string, id: string | undefined, facts: WorkFacts | null): Finding {
  if (id !== undefined)
    return finding('plan-missing', `${displayName} has a change folder without a plan`, { path: planPathOf(id) });
  if (facts?.commits.length === 0)
    return finding('plan-missing', `${displayName} has no commits that the target lacks`);
  const firstWork = facts?.commits.find((commit) => commit.id !== null && commit.touched.length > 0);
  if (!facts || !firstWork) return finding('plan-missing', `${displayName} has no plan`);
  return finding('plan-missing', `${displayName} has commits but no plan`, {
    commit: firstWork.id ?? undefined,
    hint: howToPlanAfterwards(facts),
  });
}

/** The commits stay where they are, so this works on any branch and loses nothing. */
function howToPlanAfterwards({ base, commits, changes }: WorkFacts): string {
  const tip = commits.findLast(({ id }) => id !== null)?.id?.slice(0, 12);
  const files =
    changes.length <= 10
      ? changes.map(({ path }) => shellWord(path.replace(/^-/, './-'))).join(' ')
      : `$(git diff --name-only --no-renames ${base.commit.slice(0, 12)} ${tip})`;
  const redo = `gate start "GOAL" --switch --file ${files} && git merge --squash ${tip} && gate attest --commit`;
  return `\`gate inspect ${tip}\` tests the commits as they are. To make a signed change of them, run this at the root: \`${redo}\``;
}
