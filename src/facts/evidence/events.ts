import { changeIdIn, EVIDENCE_FOLDER, evidencePathsOf, planPathOf } from '../../core/evidence/files.js';
import { LIMITS } from '../../core/limits.js';
import type { CommitNode, EvidenceEvent } from '../../core/objects/commit-graph.js';
import { looseEntries } from '../../core/plan/plan.js';
import { fieldsOf, git } from '../../git/process.js';
import { RAW_DIFF, WITHOUT_INDEX } from '../../git/read/tree-diff.js';
import type { Repository } from '../../git/repository.js';
import { loosePlanIn } from './files.js';

/** What a commit does to a change's plan or receipt. */
export interface EvidenceEdit {
  commit: string;
  id: string;
  kind: EvidenceEvent['kind'];
  action: 'added' | 'changed' | 'deleted';
  /** The file that is written, or the one that is deleted. */
  blob: string;
}

/** With `-c`, a merge counts only for what no parent had. */
export async function evidenceEdits(repository: Repository, nodes: CommitNode[]): Promise<EvidenceEdit[]> {
  if (nodes.length === 0) return [];
  const input = nodes.map(({ id }) => `${id}\n`).join('');
  const args = [...RAW_DIFF, '-c', '--root', '--', EVIDENCE_FOLDER];
  return parseEvidenceEdits(await git(repository, args, { ...WITHOUT_INDEX, input }));
}

export function parseEvidenceEdits(output: string): EvidenceEdit[] {
  const edits: EvidenceEdit[] = [];
  const fields = fieldsOf(output);
  let commit = '';
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? '';
    if (!field.startsWith(':')) {
      commit = field;
      continue;
    }
    const path = fields[++at] ?? '';
    const id = changeIdIn(path);
    if (id === undefined || !evidencePathsOf(id).includes(path)) continue;
    const [before = '', after = '', letters = ''] = field.split(' ').slice(-3);
    const action = letters.includes('D') ? 'deleted' : /^A+$/.test(letters) ? 'added' : 'changed';
    const kind = path === planPathOf(id) ? 'plan' : 'receipt';
    edits.push({ commit, id, kind, action, blob: action === 'deleted' ? before : after });
  }
  return edits;
}

/**
 * The edits that begin or sign a change. Evidence that comes back as it was deleted, with none of its planned
 * files, is neither: someone has reverted a tidy-up.
 */
export async function eventsAmong(repository: Repository, edits: EvidenceEdit[]): Promise<EvidenceEvent[]> {
  const deleted = new Set<string>();
  const events: EvidenceEvent[] = [];
  for (const edit of plansFirst(edits)) {
    const { commit, id, kind, action, blob } = edit;
    if (action === 'deleted') deleted.add(`${id} ${blob}`);
    if (action === 'deleted' || (kind === 'plan' && action === 'changed')) continue;
    const isRestored = action === 'added' && deleted.has(`${id} ${blob}`);
    if (!isRestored || (await touchesPlannedFiles(repository, commit, id))) events.push({ commit, id, kind });
  }
  return events;
}

/** Git lists a commit's files by name, which puts an approval before its plan. */
function plansFirst(edits: EvidenceEdit[]): EvidenceEdit[] {
  const order = new Map([...new Set(edits.map(({ commit }) => commit))].map((commit, index) => [commit, 2 * index]));
  const rankOf = ({ commit, kind }: EvidenceEdit) => (order.get(commit) ?? 0) + Number(kind !== 'plan');
  return edits.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** Against the commit's first parent. A plan that can't be read counts as touching them, so that it is judged. */
export async function touchesPlannedFiles(repository: Repository, commit: string, id: string): Promise<boolean> {
  const { objects } = repository;
  const { tree, parents } = await objects.commit(commit);
  const entries = looseEntries(await loosePlanIn(repository, tree, id)).slice(0, LIMITS.planFiles);
  if (!parents[0] || entries.length === 0) return true;
  const before = (await objects.commit(parents[0])).tree;
  for (const { path } of entries) {
    if ((await objects.stateAt(before, path)) !== (await objects.stateAt(tree, path))) return true;
  }
  return false;
}
