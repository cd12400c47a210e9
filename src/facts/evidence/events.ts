import { changeIdIn, EVIDENCE_FOLDER, planPathOf, receiptPathOf } from '../../core/evidence/files.js';
import type { EvidenceEvent } from '../../core/git/commit-graph.js';
import type { CommitNode } from '../../core/judge/facts.js';
import { fieldsOf, git } from '../../git/process.js';
import { RAW_DIFF, WITHOUT_INDEX } from '../../git/read/tree-diff.js';
import type { Repository } from '../../git/repository.js';

/** The commits that add a plan or write a receipt. With `-c`, a merge counts only for what no parent had. */
export async function evidenceEvents(repository: Repository, nodes: CommitNode[]): Promise<EvidenceEvent[]> {
  if (nodes.length === 0) return [];
  const input = nodes.map(({ id }) => `${id}\n`).join('');
  const args = [...RAW_DIFF, '-c', '--root', '--', EVIDENCE_FOLDER];
  return parseEvents(await git(repository, args, { ...WITHOUT_INDEX, input }));
}

export function parseEvents(output: string): EvidenceEvent[] {
  const events: EvidenceEvent[] = [];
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
    const letters = field.slice(field.lastIndexOf(' ') + 1);
    if (id === undefined || letters.includes('D')) continue;
    if (path === planPathOf(id) && /^A+$/.test(letters)) events.push({ commit, id, kind: 'plan' });
    if (path === receiptPathOf(id)) events.push({ commit, id, kind: 'receipt' });
  }
  return events;
}
