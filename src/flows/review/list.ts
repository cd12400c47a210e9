import { removeChange, requireDisposable } from '../../changes/branches/remove.js';
import { listChanges } from '../../changes/describe/list.js';
import { expectedFindings, type Note, note, type Report, refusal, report } from '../../core/findings.js';
import type { ChangeSummary } from '../../core/generated/types.js';
import { shellWord } from '../../core/text.js';
import { loadTarget } from '../../facts/target/target.js';
import type { Context } from '../../git/context.js';
import { listWorktrees } from '../../git/read/worktrees.js';
import { worktreeAmong } from '../../git/write/publish.js';

export type ListResult = Report<{ target: string; changes: ChangeSummary[]; pruned?: ChangeSummary[] }>;

export async function list(context: Context, options: { base?: string; prune?: boolean }): Promise<ListResult> {
  const { repository } = context;
  const target = await loadTarget(repository, options);
  const changes = await listChanges(repository, target, options.base);
  if (!options.prune) return report({}, { target: target.name, changes });

  const pruned: ChangeSummary[] = [];
  const notes: Note[] = [];
  for (const change of changes.filter(({ status }) => status === 'landed')) {
    const obstacle = await prune(context, change).catch((error) => expectedFindings(error, ['checkout-busy'])[0]);
    const hint = `look at it, then run \`gate discard ${shellWord(change.branch ?? '')} --force\`.`;
    if (obstacle) notes.push(note('checkout-busy', `${change.branch} was kept: ${obstacle.message}`, { hint }));
    else pruned.push(change);
  }
  return report(
    { notes },
    { target: target.name, changes: changes.filter((change) => !pruned.includes(change)), pruned },
  );
}

async function prune({ request, repository }: Context, { id, branch = '', commit }: ChangeSummary): Promise<undefined> {
  const worktrees = await listWorktrees(repository);
  const ownWorktree = worktreeAmong(worktrees, repository, id);
  const inUse = worktrees.filter((worktree) => worktree.branch === branch);
  for (const worktree of inUse) {
    if (worktree.path === repository.paths.root) throw refusal('checkout-busy', 'you are in its checkout');
    await requireDisposable(request, worktree, { branch, commit, ownWorktree, force: false });
  }
  await removeChange(
    repository,
    branch,
    inUse.map(({ path }) => path),
  );
  return undefined;
}
