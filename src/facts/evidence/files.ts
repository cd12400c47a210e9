import { type ApprovalFile, parseApproval } from '../../core/evidence/approval.js';
import { changeIdIn, folderOf, planPathOf } from '../../core/evidence/files.js';
import { parseReceipt, type ReceiptFile } from '../../core/evidence/receipt.js';
import type { PathChange } from '../../core/generated/types.js';
import { type Parsed, parseJson } from '../../core/input/document.js';
import type { PlanFile } from '../../core/judge/facts.js';
import { LIMITS, overLimit, tooLarge } from '../../core/limits.js';
import { type FileState, idOf, kindOf } from '../../core/objects/file-state.js';
import type { Repository } from '../../git/repository.js';

// Two are enough to refuse, and a few more to name.
const MAX_FOLDERS = 20;

/** The change folders that `changes` brings and the base lacks. */
export async function newFoldersIn(repository: Repository, baseTree: string, changes: PathChange[]): Promise<string[]> {
  const ids = new Set(changes.flatMap(({ path, before }) => (before === null && changeIdIn(path)) || []));
  const found: string[] = [];
  for (const id of ids) {
    // Git looks this up itself, since the folder of all changes is large. It has just compared these very trees.
    if (!(await repository.objects.info(`${baseTree}:${folderOf(id)}`))) found.push(id);
    if (found.length === MAX_FOLDERS) break;
  }
  return found;
}

/** Reads each version of a plan once. */
export async function readPlans(
  repository: Repository,
  states: (FileState | null)[],
): Promise<(PlanFile | undefined)[]> {
  const plans = new Map<FileState | null, PlanFile>();
  let totalBytes = 0;
  for (const state of new Set(states)) {
    if (state === null) continue;
    const bytes = await readEvidence(repository, state, 'the plan', LIMITS.planBytes);
    totalBytes += bytes.value?.length ?? 0;
    if (totalBytes > LIMITS.planHistoryBytes) throw tooLarge("the plan's history", LIMITS.planHistoryBytes);
    plans.set(state, { bytes: bytes.value ?? Buffer.alloc(0), document: bytes.value ? parseJson(bytes.value) : bytes });
  }
  return states.map((state) => plans.get(state));
}

/** What a tree has as a change's plan, not validated. Undefined if it is missing or can't be read. */
export async function loosePlanIn({ objects }: Repository, tree: string, id: string): Promise<unknown> {
  const state = await objects.stateAt(tree, planPathOf(id));
  const bytes = state && kindOf(state) === 'file' && (await objects.blobWithin(idOf(state), LIMITS.planBytes));
  return bytes ? parseJson(bytes).value : undefined;
}

export async function readReceipt(repository: Repository, state: FileState): Promise<Parsed<ReceiptFile>> {
  const bytes = await readEvidence(repository, state, 'the receipt', LIMITS.receiptBytes);
  return bytes.problem === undefined ? parseReceipt(bytes.value) : bytes;
}

/** One that is too large is no approval, and no reason to say nothing else of the change. */
export async function readApproval({ objects }: Repository, state: FileState): Promise<Parsed<ApprovalFile>> {
  if (kindOf(state) !== 'file') return { problem: `is a ${kindOf(state)}, not a file` };
  const bytes = await objects.blobWithin(idOf(state), LIMITS.approvalBytes);
  return bytes ? parseApproval(bytes) : { problem: overLimit(LIMITS.approvalBytes) };
}

async function readEvidence(
  repository: Repository,
  state: FileState,
  name: string,
  limit: number,
): Promise<Parsed<Buffer>> {
  if (kindOf(state) !== 'file') return { problem: `is a ${kindOf(state)}, not a file` };
  const value = await repository.objects.blobWithin(idOf(state), limit);
  if (!value) throw tooLarge(name, limit);
  return { value };
}
