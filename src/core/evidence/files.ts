export const EVIDENCE_FOLDER = '.gate';

export const folderOf = (id: string) => `${EVIDENCE_FOLDER}/${id}`;
export const planPathOf = (id: string) => `${folderOf(id)}/plan.json`;
export const receiptPathOf = (id: string) => `${folderOf(id)}/receipt.json`;

export const approvalPathOf = (id: string) => `${folderOf(id)}/approval.json`;

/** Every file that a change's folder may hold. */
export const evidencePathsOf = (id: string) => [planPathOf(id), receiptPathOf(id), approvalPathOf(id)];

const OWN_BRANCHES = 'agent/';

export const branchOf = (id: string) => OWN_BRANCHES + id;
export const isOwnBranch = (branch: string) => branch.startsWith(OWN_BRANCHES);

/** `agent/fix` gives `fix`. Any other name stays whole. */
export const idOfBranch = (branch: string) => (isOwnBranch(branch) ? branch.slice(OWN_BRANCHES.length) : branch);

export const isChangeId = (id: string) => /^[a-z0-9][a-z0-9-]{0,63}$/.test(id);

export const isEvidence = (path: string) => path === EVIDENCE_FOLDER || path.startsWith(`${EVIDENCE_FOLDER}/`);

/** The name of the change folder that holds this path. */
export function changeIdIn(path: string): string | undefined {
  return isEvidence(path) ? /^[^/]+\/([^/]+)\//.exec(path)?.[1] : undefined;
}

export function idFromGoal(goal: string, hash: string): string {
  const words = goal
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['change'];
  return `${words.join('-').slice(0, 40).replace(/-$/, '')}-${hash.slice(0, 6)}`;
}
